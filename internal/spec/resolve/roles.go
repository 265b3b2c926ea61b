package resolve

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// Roles are the hosts of the groups that matter, in inventory order.
type Roles struct {
	Etcd, Bootstrap, ControlPlane []string
	// Workers are the nodes outside the control plane.
	Workers []string
}

// Roles tells which hosts do what.
func (s *Source) Roles() Roles { return s.roles }

// Core lists the hosts that run, or may have run, etcd or an API server.
func (r Roles) Core() []string {
	var hosts []string
	for _, host := range slices.Concat(r.Etcd, r.ControlPlane, r.Bootstrap) {
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// first is the host whose variables decide what holds for the whole cluster.
func (r Roles) first() string {
	if core := r.Core(); len(core) > 0 {
		return core[0]
	}
	return ""
}

// permanent lists the hosts of the members that stay after bootstrap.
func (r Roles) permanent(t spec.Type) []string {
	stacked := t == spec.TypeKubeadm && len(r.ControlPlane) > 0
	if stacked || len(r.Etcd) == 0 && len(r.Bootstrap) == 0 {
		return r.ControlPlane
	}
	return r.Etcd
}

func without(hosts, others []string) []string {
	unwanted := setOf(others)
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return unwanted[host] })
}

func setOf(hosts []string) map[string]bool {
	set := make(map[string]bool, len(hosts))
	for _, host := range hosts {
		set[host] = true
	}
	return set
}
