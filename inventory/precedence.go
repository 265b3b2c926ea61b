package inventory

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/inventory/internal/source"
)

// A varSet is one layer of variables. Hosts share the sets of their groups, so
// nothing is merged or copied per host.
type varSet struct {
	definitions []*Definition // weakest first
	winners     map[string]*Definition

	sortOnce sync.Once
	sorted   []*Definition
}

func (s *varSet) add(definitions ...*Definition) {
	if s.winners == nil {
		s.winners = make(map[string]*Definition, len(definitions))
	}
	for _, d := range definitions {
		d.set, s.winners[d.Name] = s, d
	}
	s.definitions = append(s.definitions, definitions...)
}

// byName returns the winners, sorted.
func (s *varSet) byName() []*Definition {
	s.sortOnce.Do(func() {
		s.sorted = slices.SortedFunc(maps.Values(s.winners), func(a, b *Definition) int { return strings.Compare(a.Name, b.Name) })
	})
	return s.sorted
}

// implicitHost is in hostvars even when no source names it.
const implicitHost = "localhost"

// stackLayers lines up each host's variables in Ansible's order of precedence.
func (inv *Inventory) stackLayers() {
	files := inv.filesByOwner()
	all := inv.groups[source.All]
	stack := func(h *host) []*varSet {
		groups := inv.groupsOf[h.name]
		layers := []*varSet{all.vars}
		for _, g := range groups {
			layers = append(layers, g.vars)
		}
		layers = append(layers, files.of(ScopeGroup, source.All)...)
		layers = append(layers, files.of(ScopeGroup, namesOf(groups)...)...)
		layers = append(layers, h.vars)
		layers = append(layers, files.of(ScopeHost, h.name)...)
		layers = append(layers, inv.extra)
		return slices.DeleteFunc(layers, func(s *varSet) bool { return len(s.definitions) == 0 })
	}
	inv.layers = make(map[string][]*varSet, len(inv.hosts)+1)
	inv.layers[implicitHost] = stack(&host{name: implicitHost, vars: &varSet{}})
	for name, h := range inv.hosts {
		inv.layers[name] = stack(h)
	}
}

// winner returns the definition that counts, or nil.
func (inv *Inventory) winner(host, name string) *Definition {
	for _, layer := range slices.Backward(inv.layers[host]) {
		if d := layer.winners[name]; d != nil {
			return d
		}
	}
	return nil
}

// winnersOf returns the definitions that count, sorted by name.
func winnersOf(layers []*varSet) []*Definition {
	var merged, spare []*Definition
	for _, layer := range layers {
		merged, spare = override(spare[:0], merged, layer.byName()), merged
	}
	return merged
}

// override merges two sorted lists into dst.
func override(dst, weak, strong []*Definition) []*Definition {
	for _, d := range strong {
		for ; len(weak) > 0 && weak[0].Name <= d.Name; weak = weak[1:] {
			if weak[0].Name != d.Name {
				dst = append(dst, weak[0])
			}
		}
		dst = append(dst, d)
	}
	return append(dst, weak...)
}

// Names returns the variables that the inventory and -e define for a host, sorted.
func (inv *Inventory) Names(host string) []string {
	var names []string
	for _, d := range winnersOf(inv.layers[host]) {
		names = append(names, d.Name)
	}
	return names
}

// DefinitionsOf returns the definitions of a variable that reach a host. The last wins.
func (inv *Inventory) DefinitionsOf(host, name string) []*Definition {
	var found []*Definition
	for _, layer := range inv.layers[host] {
		if layer.winners[name] == nil {
			continue
		}
		for _, d := range layer.definitions {
			if d.Name == name {
				found = append(found, d)
			}
		}
	}
	return found
}

// HostsOf returns the hosts that a definition reaches, whether or not it wins there.
func (inv *Inventory) HostsOf(d *Definition) []string {
	var candidates []string
	switch d.Scope {
	case ScopeGroup:
		candidates = inv.Group(d.Owner)
	case ScopeHost:
		candidates = []string{d.Owner}
	case ScopeExtra:
		candidates = inv.Hosts()
	}
	return slices.DeleteFunc(candidates, func(host string) bool {
		return inv.hosts[host] == nil || !slices.Contains(inv.layers[host], d.set)
	})
}
