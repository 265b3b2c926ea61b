package addons

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// The names of the ConfigMaps in kube-system that hold the records.
const (
	networkRecord = "etcdspray-network"
	dnsRecord     = "etcdspray-dns"
)

// record says what an add-on has been installed with. It goes in before the add-on's objects, and is finished once they work.
type record struct {
	// variables is nil if there is no record.
	variables map[string]string
	finished  bool
}

func recordPath(name string) string { return kubeapi.ConfigMapPath("kube-system", name) }

func readRecord(ctx context.Context, api *kubeapi.Client, name string) (record, error) {
	m, err := kubeapi.Get[kubeapi.ConfigMap](ctx, api, recordPath(name))
	if err != nil {
		return record{}, kubeapi.UnlessAbsent(err)
	}
	r := record{variables: map[string]string{}, finished: m.Data["finished"] == "true"}
	if err := json.Unmarshal([]byte(m.Data["variables"]), &r.variables); err != nil {
		return r, fmt.Errorf("the ConfigMap %s is damaged; delete it, and apply again: %w", name, err)
	}
	return r, nil
}

// changed lists the variables that have another value now.
func (r record) changed(variables map[string]string) []string {
	names := spec.Unique(slices.Sorted(maps.Keys(variables)), slices.Sorted(maps.Keys(r.variables)))
	return slices.DeleteFunc(names, func(name string) bool { return r.variables[name] == variables[name] })
}

func (r record) diff(name string, variables map[string]string) string {
	lines := func(values map[string]string) string {
		var text strings.Builder
		for _, key := range slices.Sorted(maps.Keys(values)) {
			fmt.Fprintf(&text, "%s: %s\n", key, values[key])
		}
		return text.String()
	}
	return udiff.Unified(name, name, lines(r.variables), lines(variables))
}

// installation applies an add-on's record, and then its objects, which are known only once the plan has been prepared.
type installation struct {
	api       *kubeapi.Client
	name      string
	variables map[string]string
	objects   []byte
	// replaced holds DaemonSets of ours that go unless the objects have them.
	replaced []kubeapi.Workload
	// restore is nil for a first installation, which has nothing to go back to.
	restore tasks.Action
}

func (i *installation) record() []byte {
	// A map of strings can be encoded.
	values, _ := json.MarshalIndent(i.variables, "", "  ")
	return templates.Record(i.name, string(values))
}

// save is for an add-on that runs.
func (i *installation) save(ctx context.Context) (err error) {
	all := [][]byte{i.objects}
	for _, d := range i.replaced {
		all = append(all, stub("apps/v1", "DaemonSet", d.Metadata))
	}
	i.restore, err = i.api.Save(ctx, bytes.Join(append(all, i.record()), []byte("\n---\n")))
	return err
}

func (i *installation) apply(ctx context.Context) error {
	for _, documents := range [][]byte{i.record(), i.objects} {
		if err := kubeapi.Retry(func(ctx context.Context) error { return i.api.Apply(ctx, documents) })(ctx); err != nil {
			return err
		}
	}
	documents, _ := yamltree.Documents(i.objects)
	for _, d := range i.replaced {
		if !slices.ContainsFunc(documents, func(object *yaml.Node) bool { return isObject(object, "DaemonSet", d.Metadata) }) {
			if err := i.api.Delete(ctx, daemonSetPath(d.Metadata)); err != nil {
				return err
			}
		}
	}
	return nil
}

// undo puts the saved objects back, and waits for their pods.
func (i *installation) undo(areBack tasks.Action) tasks.Action {
	return func(ctx context.Context) error { return tasks.Sequence(i.restore, tasks.Interruptible(areBack))(ctx) }
}

func isObject(object *yaml.Node, kind string, m kubeapi.Metadata) bool {
	field := func(keys ...string) string { return yamltree.Text(yamltree.Child(object, keys...)) }
	return field("kind") == kind && field("metadata", "name") == m.Name && cmp.Or(field("metadata", "namespace"), "default") == m.Namespace
}

// stub names an object. Applied, it makes the object ours and changes nothing that its pods see.
func stub(apiVersion, kind string, m kubeapi.Metadata) []byte {
	return fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {name: %q, namespace: %q, annotations: {etcdspray/adopted: %q}}}\n",
		apiVersion, kind, m.Name, m.Namespace, "true")
}

func finish(api *kubeapi.Client, name string) tasks.Action {
	return kubeapi.Retry(func(ctx context.Context) error {
		return kubeapi.Patch(ctx, api, recordPath(name), kubeapi.ConfigMap{Data: map[string]string{"finished": "true"}})
	})
}
