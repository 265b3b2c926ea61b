package kubeapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/yamltree"
)

// Apply creates or updates objects of any kind, and makes them ours. It goes on after a failure, since a later object,
// such as a namespace, may be what an earlier one needs at the next try.
func (c *Client) Apply(ctx context.Context, objects []byte) error {
	documents, err := yamltree.Documents(objects)
	errs := []error{err}
	resources := map[string][]resource{}
	for _, document := range documents {
		items := []*yaml.Node{document}
		if yamltree.Text(yamltree.Child(document, "kind")) == "List" {
			items = yamltree.Items(yamltree.Child(document, "items"))
		}
		for _, object := range items {
			errs = append(errs, c.applyObject(ctx, object, resources))
		}
	}
	// The first is the cause of most others.
	return cmp.Or(errs...)
}

// resource is a kind, as the server's discovery tells of it.
type resource struct {
	Name, Kind string
	Namespaced bool
}

// applyObject takes the resources that are known so far, by the path of their group.
func (c *Client) applyObject(ctx context.Context, object *yaml.Node, resources map[string][]resource) error {
	field := func(keys ...string) string { return yamltree.Text(yamltree.Child(object, keys...)) }
	kind, name, group := field("kind"), field("metadata", "name"), "/apis/"+field("apiVersion")
	if field("apiVersion") == "v1" {
		group = "/api/v1"
	}
	if resources[group] == nil {
		list, err := Get[struct{ Resources []resource }](ctx, c, group)
		if err != nil {
			return fmt.Errorf("the %s %s: %w", kind, name, err)
		}
		resources[group] = list.Resources
	}
	i := slices.IndexFunc(resources[group], func(r resource) bool { return r.Kind == kind && !strings.Contains(r.Name, "/") })
	if i < 0 {
		return fmt.Errorf("the %s %s: the API server has no such kind in %s", kind, name, field("apiVersion"))
	}
	path := group
	if resources[group][i].Namespaced {
		path += "/namespaces/" + url.PathEscape(cmp.Or(field("metadata", "namespace"), "default"))
	}
	path += "/" + resources[group][i].Name + "/" + url.PathEscape(name) + "?force=true&fieldManager=" + fieldManager
	body, err := yamltree.Encode(object)
	if err == nil {
		_, err = c.do(ctx, http.MethodPatch, path, http.Header{"Content-Type": {"application/apply-patch+yaml"}}, body)
	}
	return err
}
