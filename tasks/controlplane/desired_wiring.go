package controlplane

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// comparison sets the observed control plane beside the inventory.
type comparison struct {
	*State
	want *spec.Cluster
}

// EtcdClients describes the API servers, for etcd's plan.
func (s *State) EtcdClients(want *spec.Cluster) spec.EtcdClients {
	isOutOfScope := func(s *server) bool { return !s.host.Reachable() || s.manifest != nil && !s.host.InScope }
	clients := spec.EtcdClients{
		InUse:     s.Exists() || slices.ContainsFunc(s.servers, (*server).hasLostManifest),
		AllUsable: !slices.ContainsFunc(s.servers, isOutOfScope),
		Files:     map[string]spec.ClientFiles{},
	}
	for _, server := range s.established() {
		w := comparison{s, want}.wiringOf(server, server.manifest.wiring(), spec.Storage{EventsUnknown: true})
		clients.Files[server.host.Name] = spec.ClientFiles{CA: w.ca, Client: w.client}
	}
	return clients
}

// localOnly keeps kubeadm's own form where it was found, unless the inventory says otherwise.
func (c comparison) localOnly() bool {
	switch {
	case c.want.Type != spec.TypeKubeadm:
		return false
	case c.want.Kubernetes.LocalEtcdIsSet:
		return c.want.Kubernetes.LocalEtcd
	}
	return c.IsInherited() && slices.ContainsFunc(c.established(), func(s *server) bool { return s.manifest.wiring().isLocalOnly() })
}

// wiringOf is what a server's wiring should become.
func (c comparison) wiringOf(s *server, have wiring, storage spec.Storage) wiring {
	w := have.following(storage, c.IsInherited())
	if c.localOnly() && slices.ContainsFunc(storage.Main, func(e spec.Endpoint) bool { return e.Host == s.host.Name }) {
		w.servers = have.servers
		if !have.isLocalOnly() {
			w.servers = []string{c.want.Main().Member(s.host.Name).LocalURL()}
		}
	}
	if wanted := c.want.Hosts[s.host.Name]; have.ca == "" || have.client.Cert == "" || c.usesOtherLayout(wanted, have) {
		w.ca, w.client = wanted.Certs.ClientCA, wanted.Certs.Client
	}
	return w
}

// usesOtherLayout finds certificate flags that a change of type has left behind. Any other files are the user's choice.
func (c comparison) usesOtherLayout(h *spec.Host, have wiring) bool {
	stacked := c.want.Type == spec.TypeKubeadm
	otherType := spec.TypeKubeadm
	if stacked {
		otherType = spec.TypeHost
	}
	settled := c.IsInherited() && c.clusterConfig != nil && saysStacked(c.clusterConfig) == stacked
	return !settled && have.ca == h.Paths.Certs(otherType, h.Name).ClientCA
}

func (c comparison) configEdit(h *spec.Host, storage spec.Storage) configEdit {
	return configEdit{want: c.want, storage: storage, certs: h.Certs, foreign: c.IsInherited(), localOnly: c.localOnly()}
}
