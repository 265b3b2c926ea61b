package state

import (
	"net/url"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

// A host that is in neither the member list nor the groups would not be looked at again, and would keep its data and keys.
// So the other members' hosts hold a marker, with the host's name in its own and the member's inside, until the host is cleared.

// RemovalPrefix starts the path of each such marker.
const RemovalPrefix = spec.StateDir + "/leaving-"

// RemovalMarker is the marker for one host.
func RemovalMarker(hostName string) string { return RemovalPrefix + url.PathEscape(hostName) }

// UnfinishedRemovals maps the hosts whose removal was cut short to the names that their members had.
func (e *Etcd) UnfinishedRemovals() map[string]string {
	removals := map[string]string{}
	for _, h := range e.Hosts {
		for file, content := range h.Files {
			if escaped, ok := strings.CutPrefix(file, RemovalPrefix); ok {
				name, _ := url.PathUnescape(escaped)
				removals[name] = strings.TrimSpace(string(content))
			}
		}
	}
	return removals
}

// FormerHostOf turns the name of a member whose removal was cut short into its host's, and leaves any other as it is.
func (e *Etcd) FormerHostOf(name string) string {
	for hostName, member := range e.UnfinishedRemovals() {
		if member == name {
			return hostName
		}
	}
	return name
}

// HasLeftovers reports a host on which a removal that was cut short has left a member of ours.
func (e *Etcd) HasLeftovers(s *instance.State) bool {
	return s.Defined != nil && !e.Cluster(s.Service).RunsOtherCluster(s) && trust.Overlap(s.TrustedCAs(), e.Trust.All())
}

// MayHaveHadMember reports whether anything hints that a host has had a member: one with
// its node's name, as in type kubeadm, or its certificate on another host.
func (e *Etcd) MayHaveHadMember(hostName, nodeName string) bool {
	hasCertificate := func(h *host.Host) bool { return h.Exists(h.Paths.Certs(spec.TypeHost, hostName).Server.Cert) }
	return e.Main().Find(func(m *client.Member) bool { return m.Name == nodeName }) != nil || slices.ContainsFunc(e.Hosts, hasCertificate)
}
