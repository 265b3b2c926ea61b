package workflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/loadbalancer"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// observeKubernetes looks at what only the resolved inventory can name: the nodes' files, their load balancers, and the add-ons.
func (s *Session) observeKubernetes(ctx context.Context, v *view, parts Parts) (err error) {
	k := v.want.Kubernetes
	if k == nil {
		return nil
	}
	if parts.ControlPlane && v.lacksKubernetes() && v.etcd.Exists() {
		if err := v.checkStoredSecrets(ctx); err != nil {
			return err
		}
	}
	if parts.ControlPlane || parts.Nodes {
		if err := s.readNodeFiles(ctx, v); err != nil {
			return err
		}
		v.observeNodes(ctx)
		v.balancers = loadbalancer.Observe(ctx, v.want, s.hosts, v.controlPlane.API(), s.Settings.Forks)
	}
	// A repair of etcd must go on whatever the API does.
	api := v.controlPlane.API()
	if api != nil && v.wantsAddons(parts) && (!v.controlPlane.IsForeign() || s.adopts) {
		v.addons, v.addonsErr = addons.Observe(ctx, k, api)
	}
	if api != nil && parts.ControlPlane && v.addonsErr == nil {
		v.kubeProxy, v.addonsErr = addons.ObserveKubeProxy(ctx, api)
	}
	if parts.Client && k.LocalKubeconfig != "" {
		if v.localKubeconfig, err = os.ReadFile(k.LocalKubeconfig); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *Session) readNodeFiles(ctx context.Context, v *view) error {
	errs := make([]error, len(s.hosts))
	tasks.Each(s.Settings.Forks, s.hosts, func(i int, h *host.Host) {
		if h.Reachable() && v.want.Kubernetes.HasNode(h.Name) {
			errs[i] = h.Look(ctx, s.nodeQueries(v.want, h)...)
		}
	})
	return errors.Join(errs...)
}

func (s *Session) nodeQueries(want *spec.Cluster, h *host.Host) []host.Query {
	queries := append(loadbalancer.FileQuery(want, h), node.SettingsQuery(h, want.Hosts[h.Name].Node, s.Source.IsSet))
	if want.Kubernetes.IsControlPlane(h.Name) {
		queries = append(queries, controlplane.FileQuery(want, h))
	}
	return queries
}

// observeNodes asks the API once, or notes why it cannot.
func (v *view) observeNodes(ctx context.Context) {
	if v.nodes != nil || v.nodesErr != nil || !v.controlPlane.Exists() {
		return
	}
	v.nodesErr = errors.New("the cluster's nodes cannot be listed: no API server is ready")
	if api := v.controlPlane.API(); api != nil {
		v.nodes, v.nodesErr = node.Observe(ctx, api)
	}
}

// awaitsAPI reports an API server that will serve again by itself, once its kubelet's back-off or its own is over.
func (v *view) awaitsAPI() bool {
	return v.controlPlane.AwaitsKubelet() ||
		errors.Is(errors.Join(v.controlPlane.ConfigMapErr(), v.nodesErr, v.addonsErr), kubeapi.ErrUnavailable)
}

func (v *view) wantsAddons(parts Parts) bool {
	return parts.Addons != (addons.Parts{}) && addons.AreWanted(v.want.Kubernetes)
}

// observeCluster is for a command that needs a running Kubernetes, and all its nodes. It also gives the workers that have not joined.
func (s *Session) observeCluster(ctx context.Context, t tolerance, parts Parts) (*view, []*host.Host, error) {
	if len(s.Source.Roles().ControlPlane) == 0 {
		return nil, nil, errors.New("the inventory has no host in kube_control_plane, so there is no Kubernetes")
	}
	v, err := s.observe(ctx, t, s.workersInScope()...)
	if err != nil {
		return nil, nil, err
	}
	if !v.controlPlane.Exists() {
		return nil, nil, errors.New("no reachable host has an API server; `etcdspray apply` creates the cluster")
	}
	workers, err := s.observeWorkers(ctx, v, t, false)
	if err == nil {
		err = s.observeKubernetes(ctx, v, parts)
	}
	if err == nil && v.nodesErr != nil {
		err = fmt.Errorf("%w; see `etcdspray status`", v.nodesErr)
	}
	return v, workers, err
}

func (v *view) checkOurs() error {
	if v.controlPlane.IsForeign() {
		return errors.New("another tool built this cluster; `etcdspray adopt` takes it over")
	}
	return nil
}
