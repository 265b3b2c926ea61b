package controlplane

import (
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// Planner plans changes to the control plane. Each plan it gives continues from those before.
type Planner struct {
	state *State
	want  *spec.Cluster
	// planned is each API server at the point that planning has reached.
	planned       map[*server]*plannedServer
	clusterConfig []byte
	warnings      []string
}

type plannedServer struct {
	manifest *manifest
	config   []byte
	// stopped and stale both ask for a start, even if the wiring is right.
	stopped, stale bool
	repaired       bool
}

// NewPlanner starts from the observed state.
func (s *State) NewPlanner(want *spec.Cluster) *Planner {
	p := &Planner{state: s, want: want, planned: map[*server]*plannedServer{}, clusterConfig: s.clusterConfig}
	for _, server := range s.established() {
		p.planned[server] = &plannedServer{
			manifest: server.manifest, config: server.host.Files[server.host.Paths.KubeadmConfig()],
			stopped: server.parked, stale: server.host.Exists(restartMarker) || server.runsOtherWiring(),
		}
	}
	return p
}

// Warnings lists what the plans so far have had to leave undone.
func (p *Planner) Warnings() []string { return p.warnings }

// Faults lists the API servers within the run's scope that do not serve, and a ConfigMap that cannot be read.
func (p *Planner) Faults() []string {
	var faults []string
	for _, s := range p.state.established() {
		if s.host.InScope && !s.ready {
			faults = append(faults, fmt.Sprintf("%s: the API server is not ready: %v", s.host.Name, s.unready))
		}
	}
	if err := p.state.configMapErr; err != nil && !errors.Is(err, errNotFound) {
		faults = append(faults, fmt.Sprintf("the kubeadm-config ConfigMap cannot be read, so it may be stale: %v", err))
	}
	return faults
}

// AwaitsKubelet reports an API server that is not ready, and that a running kubelet will start again by itself.
func (s *State) AwaitsKubelet() bool {
	return slices.ContainsFunc(s.established(), func(s *server) bool { return !s.ready && !s.parked && len(s.host.Processes("kubelet")) > 0 })
}

func (p *Planner) warnf(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(p.warnings, message) {
		p.warnings = append(p.warnings, message)
	}
}

// InUse reports whether there is, or has been, a control plane.
func (p *Planner) InUse() bool {
	return p.state.Exists() || slices.ContainsFunc(p.state.servers, (*server).hasLostManifest)
}

// AllUsable reports whether this run can change every API server that there may be.
func (p *Planner) AllUsable() bool {
	return !slices.ContainsFunc(p.state.servers, func(s *server) bool { return !s.host.Reachable() || s.manifest != nil && !s.host.InScope })
}

// Files gives the CA file and the client certificate that a host's API server goes on using.
func (p *Planner) Files(host string) (ca string, pair spec.Pair) {
	for _, s := range p.state.established() {
		if s.host.Name == host {
			w := p.wiringOf(s, s.manifest.wiring(), spec.Storage{EventsUnknown: true})
			return w.ca, w.client
		}
	}
	return "", spec.Pair{}
}

// localOnly keeps kubeadm's own form where it was found, unless the inventory says otherwise.
func (p *Planner) localOnly() bool {
	if p.want.Type != spec.TypeKubeadm || p.want.Kubernetes.LocalEtcdIsSet {
		return p.want.Type == spec.TypeKubeadm && p.want.Kubernetes.LocalEtcd
	}
	return p.state.IsForeign() && slices.ContainsFunc(p.state.established(), func(s *server) bool { return s.manifest.wiring().isLocalOnly() })
}

// wiringOf is what a server's wiring should become.
func (p *Planner) wiringOf(s *server, have wiring, storage spec.Storage) wiring {
	w, wanted := have.following(storage, p.state.IsForeign()), p.want.Hosts[s.host.Name]
	if p.localOnly() && slices.ContainsFunc(storage.Main, func(e spec.Endpoint) bool { return e.Host == s.host.Name }) {
		if w.servers = have.servers; !have.isLocalOnly() {
			w.servers = []string{p.want.Main().Member(s.host.Name).LocalURL()}
		}
	}
	if have.ca == "" || have.client.Cert == "" || p.usesOtherLayout(wanted, have) {
		w.ca, w.client = wanted.Certs.ClientCA, wanted.Certs.Client
	}
	return w
}

// usesOtherLayout finds certificate flags that a change of type has left behind. Any other files are the user's choice.
func (p *Planner) usesOtherLayout(h *spec.Host, have wiring) bool {
	stacked, other := p.want.Type == spec.TypeKubeadm, spec.TypeKubeadm
	if stacked {
		other = spec.TypeHost
	}
	settled := p.state.IsForeign() && p.state.clusterConfig != nil && saysStacked(p.state.clusterConfig) == stacked
	return !settled && have.ca == h.Paths.Certs(other, h.Name).ClientCA
}

func (p *Planner) configEdit(h *spec.Host, storage spec.Storage) configEdit {
	return configEdit{want: p.want, storage: storage, certs: h.Certs, foreign: p.state.IsForeign(), localOnly: p.localOnly()}
}
