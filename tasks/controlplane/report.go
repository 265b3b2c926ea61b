package controlplane

import (
	"bytes"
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
		servers = append(servers, Server{h.Name, server.ready, have.servers, have.events(), !wanted.equal(have)})
		if !wanted.equal(have) {
			stale = append(stale, fmt.Sprintf("%s on %s is stale: %s", server.pod.Manifest(), h.Name, differences(have, wanted)))
		}
		if file := h.Files[h.Paths.KubeadmConfig()]; len(storage.Main) > 0 && p.isStale(file, want.Hosts[h.Name], storage) {
			stale = append(stale, fmt.Sprintf("%s on %s is stale", h.Paths.KubeadmConfig(), h.Name))
		}
	}
	if len(storage.Main) > 0 && s.clusterConfig != nil && p.isStale(s.clusterConfig, want.Kubernetes.ControlPlane[0], storage) {
		stale = append(stale, "the kubeadm-config ConfigMap is stale")
	}
	return servers, stale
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
