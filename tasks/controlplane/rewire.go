package controlplane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

var restartMarker = host.RestartMarker(apiServer)

// Rewire makes the manifests, the kubeadm configuration files and the ConfigMap follow the storage, in that order.
func (p *Planner) Rewire(storage spec.Storage) (tasks.Plan, error) {
	var repairs, starts, rolls, configs []tasks.Task
	for _, s := range p.rollOrder() {
		at := p.planned[s]
		have := at.manifest.wiring()
		w := p.wiringOf(s, have, storage)
		if !s.host.InScope {
			if !have.isLocalOnly() && len(storage.Main) > 0 && !reachesAny(have.servers, storage.Main) {
				return nil, fmt.Errorf("the API server on %s would be left with no etcd member, and is outside --limit; include it", s.host.Name)
			}
			if !w.equal(have) {
				p.warnf("%s is outside --limit, so its API server keeps a stale list of etcd members", s.host.Name)
			}
			continue
		}
		if !w.equal(have) || at.stopped || at.stale {
			next, err := at.manifest.wired(w)
			if err != nil {
				return nil, fmt.Errorf("%s: %s %w", s.host.Name, s.pod.Manifest(), err)
			}
			if r := (&roll{server: s, from: at.manifest, to: next, storage: storage}); at.stopped {
				starts = append(starts, r.startTask())
			} else {
				rolls = append(rolls, r.task())
			}
			at.manifest, at.stopped, at.stale = next, false, false
		}
		config, err := p.configTasks(s, storage)
		if err != nil {
			return nil, err
		}
		configs = append(configs, config...)
		if !p.state.IsForeign() && !at.repaired {
			repairs, at.repaired = append(repairs, s.repairModes()...), true
		}
	}
	for _, s := range p.state.servers {
		if !s.host.Reachable() && len(starts)+len(rolls) > 0 {
			p.warnf("%s is out of reach, so its API server keeps a stale list of etcd members; apply again when it is back", s.host.Name)
		}
	}
	configMap, err := p.configMapTasks(storage, len(starts) > 0, len(rolls)+len(configs) > 0)
	var plan tasks.Plan
	plan.Add(repairs...)
	plan.Add(starts...)
	plan.Add(rolls...)
	plan.Add(append(configs, configMap...)...)
	return plan, err
}

func (s *server) repairModes() []tasks.Task {
	return s.host.RepairModes(host.File{Path: s.pod.Manifest(), Mode: 0o600}, host.File{Path: s.host.Paths.KubeadmConfig(), Mode: 0o640})
}

func reachesAny(urls []string, endpoints []spec.Endpoint) bool {
	return slices.ContainsFunc(endpoints, func(e spec.Endpoint) bool {
		return slices.ContainsFunc(urls, func(u string) bool { return u == e.URL || slices.Contains(e.Aliases, u) })
	})
}

// rollOrder starts with the servers that serve nobody now, or that an earlier run left restarting.
func (p *Planner) rollOrder() []*server {
	servers := p.state.established()
	serves := func(s *server) bool { return s.ready && !s.host.Exists(restartMarker) }
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(servers), serves),
		slices.DeleteFunc(servers, func(s *server) bool { return !serves(s) }))
}

// Stop halts every API server in reach, until a later Rewire starts it.
func (p *Planner) Stop() tasks.Plan {
	var stops []tasks.Task
	for _, s := range p.state.established() {
		if s.host.Usable() {
			stops = append(stops, tasks.Task{Host: s.host.Name, Name: "stop the API server", Disruptive: true, Do: s.pod.Stop})
			p.planned[s].stopped = true
		}
	}
	var plan tasks.Plan
	plan.AddOutage(stops...)
	return plan
}

func (p *Planner) configTasks(s *server, storage spec.Storage) ([]tasks.Task, error) {
	at, file := p.planned[s], s.host.Paths.KubeadmConfig()
	edited, err := p.configEdit(p.want.Hosts[s.host.Name], storage).apply(at.config)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", s.host.Name, file, err)
	}
	if bytes.Equal(edited, at.config) {
		return nil, nil
	}
	task := s.host.Task("update "+file, s.host.Write(host.File{Path: file, Mode: 0o640, Content: edited}))
	task.Diff, at.config = configDiff(file, at.config, edited), edited
	return []tasks.Task{task}, nil
}

// configDiff has no context lines, which could show a token or a key that another tool keeps in the file.
func configDiff(name string, before, after []byte) string {
	diff, _ := udiff.ToUnified(name, name, string(before), udiff.Lines(string(before), string(after)), 0)
	return diff
}

func (p *Planner) configMapTasks(storage spec.Storage, started, changed bool) ([]tasks.Task, error) {
	i := slices.IndexFunc(p.state.established(), func(s *server) bool { return s.host.InScope })
	if i < 0 {
		return nil, nil
	}
	s := p.state.established()[i]
	edit := p.configEdit(p.want.Hosts[s.host.Name], storage)
	task := s.host.Task("update the kubeadm-config ConfigMap", func(ctx context.Context) error { return p.editConfigMap(ctx, edit) })
	if p.clusterConfig == nil {
		if errors.Is(p.state.configMapErr, errNotFound) {
			return nil, nil
		}
		if started {
			return []tasks.Task{task}, nil
		}
		if p.state.readyAPI() == nil {
			p.warnf("the kubeadm-config ConfigMap cannot be read, so it may stay stale; apply again once an API server is ready")
		}
		if !changed {
			return nil, nil
		}
		// The API may be back by then. If it is not, etcd's repair goes on all the same, and the run fails when it checks its result.
		return []tasks.Task{s.host.Task("try to "+task.Name, func(ctx context.Context) error {
			if p.state.anyRunsNow(ctx) {
				_ = task.Do(ctx)
			}
			return context.Cause(ctx)
		})}, nil
	}
	edited, err := edit.apply(p.clusterConfig)
	if err != nil {
		return nil, fmt.Errorf("the kubeadm-config ConfigMap: %w", err)
	}
	if bytes.Equal(edited, p.clusterConfig) {
		return nil, nil
	}
	task.Diff, p.clusterConfig = configDiff("kubeadm-config", p.clusterConfig, edited), edited
	return []tasks.Task{task}, nil
}

// editConfigMap goes through whichever API server answers.
func (p *Planner) editConfigMap(ctx context.Context, edit configEdit) error {
	return tasks.Until(ctx, time.Minute, func(ctx context.Context) error {
		var errs []error
		for _, s := range p.state.established() {
			m, err := s.api.configMap(ctx)
			if errors.Is(err, errNotFound) {
				return nil
			}
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", s.host.Name, err))
				continue
			}
			edited, err := edit.apply(m.clusterConfig())
			if err != nil || bytes.Equal(edited, m.clusterConfig()) {
				return tasks.Hopeless(err)
			}
			m.Data.ClusterConfiguration = string(edited)
			return s.api.patchConfigMap(ctx, m)
		}
		return errors.Join(errs...)
	})
}
