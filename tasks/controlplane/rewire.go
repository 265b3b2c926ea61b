package controlplane

import (
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

var restartMarker = host.RestartMarker(host.APIServer)

// PlanRewire makes the manifests, the kubeadm configuration files and the ConfigMap follow the storage, in that order.
// It also returns the state that the plan leads to, from which a later part of the same plan can go on.
func PlanRewire(want *spec.Cluster, observed *State, storage spec.Storage) (tasks.Result, *State, error) {
	r := &rewiring{comparison: comparison{observed, want}, storage: storage, next: observed.clone()}
	for _, s := range r.next.rollOrder() {
		if err := r.planServer(s); err != nil {
			return tasks.Result{}, nil, err
		}
	}
	for _, s := range observed.servers {
		if !s.host.Reachable() && len(r.starts)+len(r.rolls) > 0 {
			r.Warnf("%s is unreachable, so its API server keeps a stale list of etcd members; apply again when it is back", s.host.Name)
		}
	}
	if err := r.planConfigMap(); err != nil {
		return tasks.Result{}, nil, fmt.Errorf("the kubeadm-config ConfigMap: %w", err)
	}
	for _, step := range [][]tasks.Task{r.repairs, r.starts, r.rolls, r.configs} {
		r.Plan.Add(step...)
	}
	return r.Result, r.next, nil
}

// rewiring gathers the tasks of one PlanRewire, and keeps next up to date with them.
type rewiring struct {
	comparison
	tasks.Result
	storage                         spec.Storage
	next                            *State
	repairs, starts, rolls, configs []tasks.Task
}

// rollOrder starts with the servers that serve nobody now, or that an earlier run left restarting.
func (s *State) rollOrder() []*server {
	var idle, serving []*server
	for _, server := range s.established() {
		if server.ready && !server.host.Exists(restartMarker) && server.pendingRestarts() == nil {
			serving = append(serving, server)
		} else {
			idle = append(idle, server)
		}
	}
	return append(idle, serving...)
}

func (r *rewiring) planServer(s *server) error {
	have := s.manifest.wiring()
	wanted := r.wiringOf(s, have, r.storage)
	if !s.host.InScope {
		return r.checkLeftOut(s, have, wanted)
	}
	if !wanted.equal(have) || s.stopped || s.needsRestart {
		if err := r.planManifest(s, wanted); err != nil {
			return fmt.Errorf("%s: %s %w", s.host.Name, s.pod.Manifest(), err)
		}
	}
	if !r.IsInherited() && !s.modesChecked {
		manifest := host.File{Path: s.pod.Manifest(), Mode: 0o600}
		config := host.File{Path: s.host.Paths.KubeadmConfig(), Mode: 0o640}
		r.repairs = append(r.repairs, s.host.RepairModes("control-plane", manifest, config)...)
		s.modesChecked = true
	}
	return r.planConfigFile(s)
}

func (r *rewiring) checkLeftOut(s *server, have, wanted wiring) error {
	if !have.isLocalOnly() && len(r.storage.Main) > 0 && !reachesAny(have.servers, r.storage.Main) {
		return fmt.Errorf("the API server on %s would be left with no etcd member, and is outside --limit; include it", s.host.Name)
	}
	if !wanted.equal(have) {
		r.Warnf("%s is outside --limit, so its API server keeps a stale list of etcd members", s.host.Name)
	}
	return nil
}

func reachesAny(urls []string, endpoints []spec.Endpoint) bool {
	return slices.ContainsFunc(endpoints, func(e spec.Endpoint) bool {
		return slices.ContainsFunc(urls, func(u string) bool { return u == e.URL || slices.Contains(e.Aliases, u) })
	})
}

func (r *rewiring) planManifest(s *server, wanted wiring) error {
	edited, err := s.manifest.wired(wanted)
	if err != nil {
		return err
	}
	change := &roll{server: s, from: s.manifest, to: edited, storage: r.storage, restart: &restart{pod: s.pod}}
	if s.stopped {
		r.starts = append(r.starts, change.startTask())
	} else {
		r.rolls = append(r.rolls, change.task())
	}
	s.manifest = edited
	s.stopped, s.needsRestart = false, false
	return nil
}

func (r *rewiring) planConfigFile(s *server) error {
	edit := r.configEdit(r.want.Hosts[s.host.Name], r.storage).apply
	more, err := s.configFileTasks(edit)
	if err == nil {
		r.configs = append(r.configs, more...)
		s.config, err = edit(s.config)
	}
	return err
}

// configDiff has no context lines, which could show a token or a key that another tool keeps in the file.
func configDiff(name string, before, after []byte) string {
	diff, _ := udiff.ToUnified(name, name, string(before), udiff.Lines(string(before), string(after)), 0)
	return diff
}

// PlanStop halts every reachable API server, until a later PlanRewire starts it. It also returns the state that this leads to.
func PlanStop(observed *State) (tasks.Plan, *State) {
	next := observed.clone()
	var stops []tasks.Task
	for _, s := range next.established() {
		if s.host.Usable() {
			stop := s.host.Task("apiserver.stop", "stop the API server", s.pod.Stop)
			stop.Disruptive = true
			stops = append(stops, stop)
			s.stopped = true
		}
	}
	var plan tasks.Plan
	plan.AddOutage(stops...)
	return plan, next
}
