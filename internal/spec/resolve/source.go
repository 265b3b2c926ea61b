// Package resolve turns the variables of an inventory into a [spec.Cluster], and validates them.
package resolve

import (
	"slices"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// Source is an inventory as Kubespray's playbooks see it: with their groups and
// defaults, deprecated variables mapped, and whatever is known of the hosts.
type Source struct {
	loaded *inventory.Inventory
	inv    *inventory.Inventory
	vars   *inventory.Resolver
	roles  Roles
	// nodes holds the control planes and the workers.
	nodes    map[string]bool
	observed Observed
	secrets  *secrets
	cache    *cache
}

// Observed is what the hosts told. The zero value is an offline run.
type Observed struct {
	Facts map[string]*spec.Facts
	// Arch stands in for the architecture of hosts without facts. Empty means amd64.
	Arch    string
	Running spec.Running
	// Upgrades tells that this run moves the cluster to kube_version.
	Upgrades bool
}

// New prepares an inventory for offline use.
func New(loaded *inventory.Inventory) *Source {
	inv := loaded.Kubespray()
	controlPlane := inv.Group("kube_control_plane")
	roles := Roles{
		Etcd:         inv.Group("etcd"),
		Bootstrap:    inv.Group("etcd_bootstrap"),
		ControlPlane: controlPlane,
		Workers:      without(inv.Group("kube_node"), controlPlane),
	}
	s := &Source{
		loaded:  loaded,
		inv:     inv,
		roles:   roles,
		nodes:   setOf(slices.Concat(controlPlane, roles.Workers)),
		secrets: &secrets{texts: map[string]bool{}},
	}
	return s.With(Observed{})
}

// With returns the same inventory, resolved with other facts and another running cluster.
func (s *Source) With(observed Observed) *Source {
	next := *s
	next.observed = observed
	next.cache = &cache{}
	next.vars = s.inv.Resolver(inventory.Layers{Defaults: defaults(), Facts: next.facts})
	return &next
}

// Without returns the inventory as if a host had been taken out of its groups. Templates still see it there.
func (s *Source) Without(host string) *Source {
	next, gone := *s, []string{host}
	next.roles = Roles{
		Etcd: without(s.roles.Etcd, gone), Bootstrap: without(s.roles.Bootstrap, gone),
		ControlPlane: without(s.roles.ControlPlane, gone), Workers: without(s.roles.Workers, gone),
	}
	next.nodes = setOf(slices.Concat(next.roles.ControlPlane, next.roles.Workers))
	return next.With(s.observed)
}

// facts looks other variables up through vars, which notices one that needs itself.
func (s *Source) facts(vars *inventory.Resolver, host, name string) (any, bool, error) {
	inner := *s
	inner.vars = vars
	return inner.computedValue(host, name)
}

// Inventory is the inventory with Kubespray's groups.
func (s *Source) Inventory() *inventory.Inventory { return s.inv }

// Vars resolves variables as apply does.
func (s *Source) Vars() *inventory.Resolver { return s.vars }

// computedValue gives the values that Kubespray sets as facts, and the defaults that take code.
func (s *Source) computedValue(host, name string) (any, bool, error) {
	if mapped, ok, err := deprecations.Mapped(s.inv, s.vars, host, name); ok || err != nil {
		if mapped.Secret {
			s.secrets.add(mapped.Data)
		}
		return mapped.Data, ok, err
	}
	value, err := scope{s, host}.derive(name)
	return value, value != nil, err
}

// definition is the line that decides a variable on a host, or nil if a default does.
func (s *Source) definition(host, name string) *inventory.Definition {
	defs := s.inv.DefinitionsOf(host, name)
	if len(defs) > 0 && defs[len(defs)-1].Scope == inventory.ScopeExtra {
		return defs[len(defs)-1]
	}
	if mapped, ok, _ := deprecations.Mapped(s.inv, s.vars, host, name); ok {
		return mapped.Definition
	}
	if len(defs) == 0 {
		return nil
	}
	return defs[len(defs)-1]
}

// IsSet reports whether the inventory gives a variable a value for a host, by its own name or by a deprecated one.
func (s *Source) IsSet(host, variable string) bool { return s.definition(host, variable) != nil }

// Refuse gives an error, with file and line, for the differences that the inventory asks for and that cannot be changed.
func (s *Source) Refuse(differences []spec.Difference) error {
	var res results
	for _, d := range differences {
		r := s.reader(d.Host, &res)
		if i := slices.IndexFunc(d.Variables, r.isSet); i >= 0 && d.Remedy != "" {
			message := d.Variables[i] + " cannot change on a running cluster, and differs from " + d.What + "; " + d.Remedy
			r.reportAtFirstSet("cannot-change", message, d.Variables[i])
		}
	}
	return s.report(res.found).Err()
}

// Reject gives an error about a variable, at the line that sets it.
func (s *Source) Reject(rule, host, variable, message string) error {
	return rules.Findings{rules.NewFinding(rule, deprecations.Error, variable, s.definition(host, variable), message)}.Err()
}

// Leaving is what it takes to remove a host's node, which the host's groups need not make one.
func (s *Source) Leaving(host string) *spec.Node {
	r := s.reader(host, &results{})
	return &spec.Node{Name: r.nodeName(), CRISocket: r.text("cri_socket"), Drain: r.drain()}
}

// NodeName is a host's name in Kubernetes, as far as it is known.
func (s *Source) NodeName(host string) string { return s.reader(host, &results{}).nodeName() }

// HostAt finds the host that the inventory gives an address or a name, or returns "".
func (s *Source) HostAt(address string) string {
	for _, host := range s.inv.Hosts() {
		for _, name := range []string{"etcd_access_address", "main_ip"} {
			if text, _ := (scope{s, host}).firstText(name); text == address {
				return host
			}
		}
	}
	return ""
}
