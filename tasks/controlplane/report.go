package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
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
	c := comparison{s, want}
	for _, server := range s.established() {
		h, have := server.host, server.manifest.wiring()
		wanted := c.wiringOf(server, have, storage)
		servers = append(servers,
			Server{h.Name, server.ready, have.servers, have.events(), !wanted.equal(have) || server.runsOtherWiring()})
		if !wanted.equal(have) {
			stale = append(stale, fmt.Sprintf("%s on %s is stale: %s", server.pod.Manifest(), h.Name, describeChange(have, wanted)))
		}
		if server.runsOtherWiring() {
			stale = append(stale,
				fmt.Sprintf("the API server on %s runs with other etcd flags than those in %s", h.Name, server.pod.Manifest()))
		}
		if len(storage.Main) > 0 && c.isStale(server.config, want.Hosts[h.Name], storage) {
			stale = append(stale, fmt.Sprintf("%s on %s is stale", h.Paths.KubeadmConfig(), h.Name))
		}
	}
	if len(storage.Main) > 0 && s.clusterConfig != nil && c.isStale(s.clusterConfig, want.Kubernetes.ControlPlane[0], storage) {
		stale = append(stale, "the kubeadm-config ConfigMap is stale")
	}
	return servers, append(stale, s.configMapFault()...)
}

// Faults lists the API servers within the run's scope that do not serve, and a ConfigMap that cannot be read.
func (s *State) Faults() []string {
	var faults []string
	for _, server := range s.established() {
		if server.host.InScope && !server.ready {
			faults = append(faults, fmt.Sprintf("%s: the API server is not ready: %v", server.host.Name, server.unready))
		}
	}
	return append(faults, s.configMapFault()...)
}

func (s *State) configMapFault() []string {
	if s.configMapErr == nil || errors.Is(s.configMapErr, kubeapi.ErrNotFound) {
		return nil
	}
	return []string{fmt.Sprintf("the kubeadm-config ConfigMap cannot be read, so it may be stale: %v", s.configMapErr)}
}

// AwaitsKubelet reports an API server that is not ready, and that a running kubelet will start again by itself.
func (s *State) AwaitsKubelet() bool {
	return slices.ContainsFunc(s.established(), func(s *server) bool {
		return !s.ready && !s.stopped && len(s.host.Processes("kubelet")) > 0
	})
}

// ConfigMapErr is why a ready API server did not give the kubeadm-config ConfigMap.
func (s *State) ConfigMapErr() error { return s.configMapErr }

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

func (c comparison) isStale(config []byte, h *spec.Host, storage spec.Storage) bool {
	edited, err := c.configEdit(h, storage).apply(config)
	return err != nil || !bytes.Equal(edited, config)
}

func describeChange(have, wanted wiring) string {
	var all []string
	for i, f := range wanted.flags() {
		if is := have.flags()[i].value; is != f.value {
			all = append(all, fmt.Sprintf("--%s is %q and should be %q", f.name, is, f.value))
		}
	}
	return strings.Join(all, "; ")
}
