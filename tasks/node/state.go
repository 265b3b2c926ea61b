package node

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// State is what the API has of the nodes.
type State struct {
	Nodes kubeapi.Nodes
	// sharedConfig is the KubeletConfiguration from which a node that joins starts.
	sharedConfig []byte
}

var sharedConfigPath = kubeapi.ConfigMapPath("kube-system", "kubelet-config")

const sharedConfigKey = "kubelet"

// Observe asks an API server.
func Observe(ctx context.Context, api *kubeapi.Client) (*State, error) {
	s := &State{}
	var group errgroup.Group
	group.Go(func() (err error) { s.Nodes, err = kubeapi.ListNodes(ctx, api); return err })
	group.Go(func() error {
		m, err := kubeapi.Get[kubeapi.ConfigMap](ctx, api, sharedConfigPath)
		s.sharedConfig = []byte(m.Data[sharedConfigKey])
		return kubeapi.UnlessAbsent(err)
	})
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("the cluster's nodes cannot be listed: %w", err)
	}
	return s, nil
}

// SettingsQuery asks a node for what only the resolved inventory can name.
func SettingsQuery(h *host.Host, n *spec.Node, isSet managed.IsSet) host.Query {
	q := host.Query{Dirs: []string{n.PatchesDir}, Exist: []string{h.Paths.Staging()}, Scripts: host.Scripts{}}
	if n.UsesContainerd() {
		q.Scripts["containerd unit"] = script.Systemctl("show", "containerd", "-p", "Environment,"+strings.Join(limitNames, ","))
	}
	if tools := askedTools(h, n, isSet); tools != nil {
		q.Scripts["tool versions"] = script.ProgramVersions(tools...)
	}
	return q
}
