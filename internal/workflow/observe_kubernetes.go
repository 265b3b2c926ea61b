package workflow

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/loadbalancer"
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
		if v.balancers, err = loadbalancer.Observe(ctx, v.want, s.hosts, v.controlPlane.API(), s.Settings.Forks); err != nil {
			return err
		}
	}
	// A repair of etcd must go on whatever the API does.
	if api := v.controlPlane.API(); api != nil && v.wantsAddons(parts) && !v.controlPlane.IsForeign() {
		v.addons, v.addonsErr = addons.Observe(ctx, k, api)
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
		if h.Usable() && v.want.Kubernetes.HasNode(h.Name) {
			if files := controlplane.ConfigFiles(v.want, h); len(files) > 0 {
				errs[i] = h.Look(ctx, host.Query{Files: files})
			}
		}
	})
	return errors.Join(errs...)
}

func (v *view) wantsAddons(parts Parts) bool {
	return parts.Addons != (addons.Parts{}) && addons.AreWanted(v.want.Kubernetes)
}
