// Package controlplane observes the API servers and keeps them wired to etcd. With kubeadm, it initializes and joins nodes,
// and changes, upgrades and renews the control plane.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// unfinishedMarker is there from kubeadm's first change to a host until its last.
const unfinishedMarker = spec.StateDir + "/kubeadm.unfinished"

// State is the control plane as the hosts have it.
type State struct {
	servers []*server
	// clusterConfig is the ClusterConfiguration in the kubeadm-config ConfigMap. It is nil if no API server told.
	clusterConfig []byte
	// configMapErr is why a ready API server did not tell.
	configMapErr error
}

// server is a control plane host, which may have no API server yet.
type server struct {
	host *host.Host
	pod  host.Pod
	// manifest is nil if there is none.
	manifest *manifest
	// config is the host's kubeadm configuration.
	config []byte
	// stopped and needsRestart both ask for a start, even if the manifest is right.
	stopped, needsRestart bool
	// modesChecked tells that a plan has seen to the modes of the files.
	modesChecked bool

	// accessEndpoint is the inventory's, where it has been asked for.
	accessEndpoint string

	api   *kubeapi.Client
	ready bool
	// unready is why a running API server is not ready.
	unready error
}

func (s *server) unfinished() bool  { return s.host.Exists(unfinishedMarker) }
func (s *server) established() bool { return s.manifest != nil && !s.unfinished() }

// hasLostManifest finds an API server that someone has stopped by moving its manifest away.
func (s *server) hasLostManifest() bool {
	return s.manifest == nil && !s.unfinished() && s.host.Exists(s.host.Paths.AdminConfig())
}

func (s *server) isRunning() bool { return len(s.host.Processes(host.APIServer)) > 0 }

// anyRunsNow asks the hosts anew, since they may have been observed between one API server's exit and the next one's start.
func (s *State) anyRunsNow(ctx context.Context) bool {
	return slices.ContainsFunc(s.established(), func(s *server) bool {
		running, _ := s.pod.Running(ctx)
		return len(running) > 0
	})
}

func (s *State) readyAPI() *kubeapi.Client {
	if i := slices.IndexFunc(s.servers, func(s *server) bool { return s.ready }); i >= 0 {
		return s.servers[i].api
	}
	return nil
}

func (s *State) established() []*server {
	return slices.DeleteFunc(slices.Clone(s.servers), func(s *server) bool { return !s.established() })
}

func (s *State) serverOn(h *host.Host) *server {
	if i := slices.IndexFunc(s.servers, func(s *server) bool { return s.host == h }); i >= 0 {
		return s.servers[i]
	}
	return nil
}

// clone gives a state that a planner may change.
func (s *State) clone() *State {
	next := *s
	next.servers = make([]*server, len(s.servers))
	for i, server := range s.servers {
		next.servers[i] = new(*server)
	}
	return &next
}

// Exists reports whether any host has an API server.
func (s *State) Exists() bool { return len(s.established()) > 0 }

// IsForeign reports whether another tool built the control plane. Then only its wiring is ours to change.
func (s *State) IsForeign() bool {
	return s.Exists() && !slices.ContainsFunc(s.established(), func(s *server) bool {
		return templates.IsOurs(s.host.Files[s.host.Paths.KubeadmConfig()])
	})
}

// IsAdopted reports whether another tool built the control plane, and has handed it over.
func (s *State) IsAdopted() bool {
	return slices.ContainsFunc(s.established(), func(s *server) bool { return templates.IsAdopted(s.config) })
}

// IsInherited holds for a control plane whose wiring keeps the form that another tool has given it.
func (s *State) IsInherited() bool { return s.IsForeign() || s.IsAdopted() }

// usable lists the API servers that this run may change, those that serve nobody first.
func (s *State) usable() []*server {
	return slices.DeleteFunc(s.rollOrder(), func(s *server) bool { return !s.host.Usable() })
}

// IsNode reports whether a usable host is a node of the inventory, and kubeadm is through with it.
func IsNode(want *spec.Cluster, h *host.Host) bool {
	return h.Usable() && want.Kubernetes != nil && want.Kubernetes.HasNode(h.Name) && IsJoined(h)
}

// IsJoined reports whether kubeadm is through with a host.
func IsJoined(h *host.Host) bool { return h.HasJoined() && !h.Exists(unfinishedMarker) }

// Wired gives, by host, the etcd URLs that the API servers use.
func (s *State) Wired() map[string][]string {
	wired := map[string][]string{}
	for _, server := range s.established() {
		w := server.manifest.wiring()
		wired[server.host.Name] = slices.Concat(w.servers, w.events())
	}
	return wired
}

// API gives a ready API server, one within the run's scope if possible. It is nil if none is ready.
func (s *State) API() *kubeapi.Client {
	if i := slices.IndexFunc(s.servers, func(s *server) bool { return s.ready && s.host.InScope }); i >= 0 {
		return s.servers[i].api
	}
	return s.readyAPI()
}

// AwaitAPI is a task for a host that needs any of the API servers.
func (s *State) AwaitAPI(h *host.Host) tasks.Task {
	anyIsReady := func(ctx context.Context) error {
		var errs []error
		for _, server := range s.established() {
			err := server.api.Ready(ctx)
			if err == nil {
				return nil
			}
			errs = append(errs, fmt.Errorf("%s: %w", server.host.Name, err))
		}
		return errors.Join(errs...)
	}
	task := h.Task("apiserver.wait", "wait until an API server is ready")
	task.Verify = func(ctx context.Context) error { return tasks.Until(ctx, readyTimeout, anyIsReady) }
	return task
}

// PlannedAPI is the API server that a plan creates on a host.
func PlannedAPI(want *spec.Cluster, h *host.Host) *kubeapi.Client {
	bindAddress := want.Kubernetes.APIServer.Flags.Flags()["bind-address"]
	return kubeapi.Planned(h, kubeapi.LocalAddress(bindAddress, strconv.Itoa(want.Hosts[h.Name].Node.APIPort)))
}
