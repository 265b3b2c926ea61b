package controlplane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/tasks"
)

var configMapPath = kubeapi.ConfigMapPath("kube-system", "kubeadm-config")

const clusterConfigKey = "ClusterConfiguration"

// planConfigMap makes the kubeadm-config ConfigMap follow the storage, so that kubeadm's later joins and upgrades do.
func (r *rewiring) planConfigMap() error {
	i := slices.IndexFunc(r.established(), func(s *server) bool { return s.host.InScope })
	if i < 0 || errors.Is(r.configMapErr, kubeapi.ErrNotFound) {
		return nil
	}
	h := r.established()[i].host
	edit := r.configEdit(r.want.Hosts[h.Name], r.storage)
	task := h.Task("kubeadm.configmap", "update the kubeadm-config ConfigMap", r.editConfigMap(edit))
	if r.clusterConfig == nil {
		r.planUnreadConfigMap(task)
		return nil
	}
	edited, err := edit.apply(r.clusterConfig)
	if err != nil || bytes.Equal(edited, r.clusterConfig) {
		return err
	}
	task.Diff = configDiff("kubeadm-config", r.clusterConfig, edited)
	r.configs = append(r.configs, task)
	r.next.clusterConfig = edited
	return nil
}

// planUnreadConfigMap is for a ConfigMap that no API server has told.
func (r *rewiring) planUnreadConfigMap(update tasks.Task) {
	if len(r.starts) > 0 {
		r.configs = append(r.configs, update)
		return
	}
	if r.readyAPI() == nil {
		r.Warnf("the kubeadm-config ConfigMap cannot be read, so it may stay stale; apply again once an API server is ready")
	}
	if len(r.rolls)+len(r.configs) == 0 {
		return
	}
	// The API may be back by then. If it is not, etcd's repair goes on all the same, and the run fails when it checks its result.
	attempt := update
	attempt.Name = "try to " + update.Name
	attempt.Do = func(ctx context.Context) error {
		if r.anyRunsNow(ctx) {
			brief, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			_ = update.Do(brief)
		}
		return context.Cause(ctx)
	}
	r.configs = append(r.configs, attempt)
}

// editConfigMap goes through whichever API server answers.
func (s *State) editConfigMap(edit configEdit) tasks.Action {
	try := func(ctx context.Context) error {
		var errs []error
		for _, server := range s.established() {
			m, err := kubeapi.Get[kubeapi.ConfigMap](ctx, server.api, configMapPath)
			if errors.Is(err, kubeapi.ErrNotFound) {
				return nil
			}
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", server.host.Name, err))
				continue
			}
			edited, err := edit.apply([]byte(m.Data[clusterConfigKey]))
			if err != nil || bytes.Equal(edited, []byte(m.Data[clusterConfigKey])) {
				return tasks.Hopeless(err)
			}
			m.Data[clusterConfigKey] = string(edited)
			return kubeapi.Patch(ctx, server.api, configMapPath, m)
		}
		return errors.Join(errs...)
	}
	// After etcd has been away, an API server takes up to two minutes to dial it again.
	return func(ctx context.Context) error { return tasks.Until(ctx, readyTimeout, try) }
}
