package kubeapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
)

// Apply creates or updates objects of any kind, and makes them ours. It goes on after a failure, since a later object,
// such as a namespace, may be what an earlier one needs at the next try.
func (c *Client) Apply(ctx context.Context, objects []byte) error {
	return c.eachObject(ctx, objects, func(path string, object *yaml.Node) error {
		body, err := yamltree.Encode(object)
		if err == nil {
			header := http.Header{"Content-Type": {"application/apply-patch+yaml"}}
			_, err = c.do(ctx, http.MethodPatch, path+"?force=true&fieldManager="+fieldManager, header, body)
		}
		return err
	})
}

// Save reads what the API has in the place of some objects, and gives the action that puts it back.
// That deletes the workloads which were not there, and leaves any other new object, which may hold something by then.
func (c *Client) Save(ctx context.Context, objects []byte) (tasks.Action, error) {
	var steps []tasks.Action
	err := c.eachObject(ctx, objects, func(path string, _ *yaml.Node) error {
		object, err := Get[map[string]any](ctx, c, path)
		if err == nil {
			steps = append(steps, Retry(func(ctx context.Context) error { return c.put(ctx, path, object) }))
		} else if errors.Is(err, ErrNotFound) && strings.HasPrefix(path, "/apis/apps/") {
			steps = append(steps, Retry(func(ctx context.Context) error { return c.Delete(ctx, path) }))
		}
		return UnlessAbsent(err)
	})
	if errors.Is(err, errNoSuchKind) {
		err = nil
	}
	return tasks.Sequence(steps...), UnlessAbsent(err)
}

// put replaces an object, or creates it again.
func (c *Client) put(ctx context.Context, objectPath string, object map[string]any) error {
	metadata, _ := object["metadata"].(map[string]any)
	delete(metadata, "uid")
	delete(metadata, "resourceVersion")
	method := http.MethodPut
	now, err := Get[Object](ctx, c, objectPath)
	switch {
	case errors.Is(err, ErrNotFound):
		method, objectPath = http.MethodPost, path.Dir(objectPath)
	case err != nil:
		return err
	default:
		metadata["resourceVersion"] = now.Metadata.ResourceVersion
	}
	body, err := json.Marshal(object)
	if err == nil {
		_, err = c.do(ctx, method, objectPath, http.Header{"Content-Type": {"application/json"}}, body)
	}
	return err
}

// eachObject gives the first error, which is the cause of most others.
func (c *Client) eachObject(ctx context.Context, objects []byte, work func(path string, object *yaml.Node) error) error {
	documents, first := yamltree.Documents(objects)
	resources := map[string][]resource{}
	for _, document := range documents {
		items := []*yaml.Node{document}
		if yamltree.Text(yamltree.Child(document, "kind")) == "List" {
			items = yamltree.Items(yamltree.Child(document, "items"))
		}
		for _, object := range items {
			path, err := c.pathOf(ctx, object, resources)
			if err == nil {
				err = work(path, object)
			}
			first = cmp.Or(first, err)
		}
	}
	return first
}

// resource is a kind, as the server's discovery tells of it.
type resource struct {
	Name, Kind string
	Namespaced bool
}

var errNoSuchKind = errors.New("the API server has no such kind")

// pathOf takes the resources that are known so far, by the path of their group.
func (c *Client) pathOf(ctx context.Context, object *yaml.Node, resources map[string][]resource) (string, error) {
	field := func(keys ...string) string { return yamltree.Text(yamltree.Child(object, keys...)) }
	kind, name, group := field("kind"), field("metadata", "name"), "/apis/"+field("apiVersion")
	if field("apiVersion") == "v1" {
		group = "/api/v1"
	}
	if resources[group] == nil {
		list, err := Get[struct{ Resources []resource }](ctx, c, group)
		if err != nil {
			return "", fmt.Errorf("the %s %s: %w", kind, name, err)
		}
		resources[group] = list.Resources
	}
	i := slices.IndexFunc(resources[group], func(r resource) bool { return r.Kind == kind && !strings.Contains(r.Name, "/") })
	if i < 0 {
		return "", fmt.Errorf("the %s %s: %w in %s", kind, name, errNoSuchKind, field("apiVersion"))
	}
	path := group
	if resources[group][i].Namespaced {
		path += "/namespaces/" + url.PathEscape(cmp.Or(field("metadata", "namespace"), "default"))
	}
	return path + "/" + resources[group][i].Name + "/" + url.PathEscape(name), nil
}
