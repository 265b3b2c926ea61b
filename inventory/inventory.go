// Package inventory reads Ansible inventories: hosts, groups, and variables that
// know their file and line and are evaluated only when they are needed.
//
// Values are nil, bool, int64, float64, string, []any and *Map. They are shared
// between callers, who must not change them.
package inventory

import (
	"slices"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
	"github.com/etcdspray/etcdspray/inventory/internal/source"
)

// Map is a mapping that keeps the order of its keys, which need not be strings.
// The zero Map is empty, and a nil *Map can be read. Its methods are:
//
//	Len() int
//	Get(key any) (any, bool)
//	Set(key, value any)
//	Keys() []any
//	All() iter.Seq2[any, any]
//	MarshalJSON() ([]byte, error)
type Map = jinja.Dict

// An Inventory never changes once loaded, and is safe for concurrent use.
type Inventory struct {
	*graph
	reader *reader

	fromSources []*Definition
	varsFolders int
	varsFiles   []*varsFile
	extra       *varSet
	warnings    []Warning
	err         error

	members   map[string]func() []string // by group
	groupsOf  map[string][]*group        // by host; weakest first, without all
	layers    map[string][]*varSet       // by host; weakest first
	kubespray func() *Inventory
}

// Hosts returns every host, in the order of groups['all'].
func (inv *Inventory) Hosts() []string { return inv.Group(source.All) }

// Group returns the hosts of a group and of its descendants, as groups[name]
// has them. It returns nil only if there is no such group.
func (inv *Inventory) Group(name string) []string {
	if !inv.hasGroup(name) {
		return nil
	}
	return slices.Clone(inv.members[name]())
}

// GroupMentions returns the lines on which the sources name a group.
func (inv *Inventory) GroupMentions(name string) []Position {
	if !inv.hasGroup(name) {
		return nil
	}
	return slices.Clone(inv.groups[name].mentions)
}

// HostPosition returns the line on which the sources first name a host.
func (inv *Inventory) HostPosition(name string) Position {
	if inv.hosts[name] == nil {
		return Position{}
	}
	return inv.hosts[name].pos
}

// Warnings returns what was odd about the input but did not stop the load.
func (inv *Inventory) Warnings() []Warning {
	warnings := slices.Clone(inv.warnings)
	for _, f := range inv.varsFiles {
		if inv.hasOwner(f) {
			warnings = append(warnings, f.warnings...)
		}
	}
	return warnings
}

// Definitions returns every definition: those in the sources, then those in
// group_vars and host_vars, then those of -e, each file from top to bottom. It
// includes those that are overridden or reach no host, but leaves out a file
// that reaches no host and is encrypted or broken.
//
// A line that serves several owners, through a host range or a YAML alias, has
// a Definition for each.
func (inv *Inventory) Definitions() []*Definition {
	all := slices.Clone(inv.fromSources)
	for _, f := range inv.varsFiles {
		all = append(all, inFileOrder(f.vars.definitions)...)
	}
	return append(all, inv.extra.definitions...)
}
