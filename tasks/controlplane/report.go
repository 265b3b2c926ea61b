package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// Server is one API server, for status.
type Server struct {
	Host      string   `json:"host"`
	Ready     bool     `json:"ready"`
	Endpoints []string `json:"endpoints"`
	Events    []string `json:"events_endpoints,omitempty"`
	Stale     bool     `json:"stale"`
}

// Report lists the API servers, and names each place that does not follow the storage.
func (s *State) Report(want *spec.Cluster, storage spec.Storage) (servers []Server, stale []string) {
	p := s.NewPlanner(want)
	for _, server := range s.established() {
		h, have := server.host, server.manifest.wiring()
		wanted := p.wiringOf(server, have, storage)
		servers = append(servers, Server{h.Name, server.ready, have.servers, have.events(), !wanted.equal(have) || server.runsOtherWiring()})
		if !wanted.equal(have) {
			stale = append(stale, fmt.Sprintf("%s on %s is stale: %s", server.pod.Manifest(), h.Name, differences(have, wanted)))
		}
		if server.runsOtherWiring() {
			stale = append(stale, fmt.Sprintf("the API server on %s runs with other etcd flags than those in %s", h.Name, server.pod.Manifest()))
		}
		if file := h.Files[h.Paths.KubeadmConfig()]; len(storage.Main) > 0 && p.isStale(file, want.Hosts[h.Name], storage) {
			stale = append(stale, fmt.Sprintf("%s on %s is stale", h.Paths.KubeadmConfig(), h.Name))
		}
	}
	if len(storage.Main) > 0 && s.clusterConfig != nil && p.isStale(s.clusterConfig, want.Kubernetes.ControlPlane[0], storage) {
		stale = append(stale, "the kubeadm-config ConfigMap is stale")
	}
	if err := s.configMapErr; err != nil && !errors.Is(err, errNotFound) {
		stale = append(stale, fmt.Sprintf("the kubeadm-config ConfigMap cannot be read, so it may be stale: %v", err))
	}
	return servers, stale
}

// Absent lists the reachable hosts of kube_control_plane that have no API server.
func (s *State) Absent() []string {
	var names []string
	for _, server := range s.servers {
		if server.host.Reachable() && !server.established() {
			names = append(names, server.host.Name)
		}
	}
	return names
}

func (p *Planner) isStale(config []byte, h *spec.Host, storage spec.Storage) bool {
	edited, err := p.configEdit(h, storage).apply(config)
	return err != nil || !bytes.Equal(edited, config)
}

func differences(have, wanted wiring) string {
	var all []string
	for i, f := range wanted.flags() {
		if is := have.flags()[i].value; is != f.value {
			all = append(all, fmt.Sprintf("--%s is %q and should be %q", f.name, is, f.value))
		}
	}
	return strings.Join(all, "; ")
}
