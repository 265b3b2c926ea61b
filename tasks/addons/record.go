package addons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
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
		return record{}, unlessAbsent(err)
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

// writeTimeout is for an API server that is busy with its first minutes, or has yet to learn a kind that the same objects define.
const writeTimeout = 2 * time.Minute

func retry(write tasks.Action) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, writeTimeout, func(ctx context.Context) error {
			err := write(ctx)
			if errors.Is(err, kubeapi.ErrInvalid) {
				return tasks.Hopeless(err)
			}
			return err
		})
	}
}

// install applies the record, and then the objects, which are known only once the plan has been prepared.
func install(api *kubeapi.Client, name string, variables map[string]string, objects func() []byte) tasks.Action {
	return func(ctx context.Context) error {
		values, err := json.MarshalIndent(variables, "", "  ")
		if err != nil {
			return err
		}
		for _, documents := range [][]byte{templates.Record(name, string(values)), objects()} {
			if err := retry(func(ctx context.Context) error { return api.Apply(ctx, documents) })(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func finish(api *kubeapi.Client, name string) tasks.Action {
	return retry(func(ctx context.Context) error {
		return kubeapi.Patch(ctx, api, recordPath(name), kubeapi.ConfigMap{Data: map[string]string{"finished": "true"}})
	})
}
