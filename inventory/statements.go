package inventory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/address"
	"github.com/etcdspray/etcdspray/inventory/internal/source"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

const (
	maxDefinitions = 2_000_000 // in the sources, with ranges expanded
	priorityName   = "ansible_group_priority"
)

// A builder carries out the statements of one source.
type builder struct {
	*loader
	from          origin
	inventoryFile string
	defined       []*Definition
	mentioned     map[string][]Position
}

func (l *loader) apply(parsed *source.Source, from origin, inventoryFile string) error {
	b := &builder{loader: l, from: from, inventoryFile: inventoryFile, mentioned: map[string][]Position{}}
	l.warnings = append(l.warnings, from.warnings(parsed.Warnings)...)
	if len(parsed.Statements) == 0 {
		l.warnf(from.at(0), "this source names no host and no group")
	}
	for _, s := range parsed.Statements {
		if len(l.fromSources)+len(b.defined)+len(s.Vars)*max(1, len(s.Hosts)) > maxDefinitions {
			return errorAt(from.at(s.Line), "the sources exceed the limit of %d variable definitions; move shared ones to a group",
				maxDefinitions)
		}
		l.warnings = append(l.warnings, from.warnings(oddNames(s.Vars))...)
		if err := b.execute(s); err != nil {
			return err
		}
	}
	l.fromSources = append(l.fromSources, inFileOrder(b.defined)...)
	for name, positions := range b.mentioned {
		slices.SortFunc(positions, func(a, b Position) int { return cmp.Compare(a.Line, b.Line) })
		l.groups[name].mentions = append(l.groups[name].mentions, slices.Compact(positions)...)
	}
	return nil
}

func (b *builder) execute(s source.Statement) error {
	pos := b.from.at(s.Line)
	switch {
	case s.Shadowed:
		b.recordShadowed(s)
	case s.Verb == source.AddGroup:
		b.ensureGroup(s.Group)
		b.mentioned[s.Group] = append(b.mentioned[s.Group], pos)
	case s.Verb == source.AddChild && b.hasGroup(s.Child):
		b.addChild(s.Group, s.Child, pos)
		b.mentioned[s.Child] = append(b.mentioned[s.Child], pos)
	case s.Verb == source.AddChild:
		return errorAt(pos, `group %s must be a mapping or empty; put its hosts under "hosts:"`, s.Child)
	case s.Verb == source.SetVars:
		return b.setGroupVars(b.groups[s.Group], s.Vars)
	case s.Verb == source.AddHosts:
		for _, name := range s.Hosts {
			if err := b.addHost(name, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *builder) define(scope Scope, owner string, entries []tree.Entry) []*Definition {
	definitions := b.from.define(scope, owner, entries)
	b.defined = append(b.defined, definitions...)
	return definitions
}

// recordShadowed keeps definitions that reach no host, for reports.
func (b *builder) recordShadowed(s source.Statement) {
	if s.Verb == source.SetVars {
		b.define(ScopeGroup, s.Group, s.Vars)
	}
	for _, name := range s.Hosts {
		b.define(ScopeHost, name, s.Vars)
	}
}

func (b *builder) addHost(name string, s source.Statement) error {
	if b.hosts[name] == nil {
		if len(b.hosts) == address.MaxHosts {
			return &Error{Pos: b.from.at(s.Line), Err: address.ErrTooMany}
		}
		b.hosts[name] = &host{name: name, file: b.inventoryFile, pos: b.from.at(s.Line), vars: &varSet{}}
		b.hostOrder = append(b.hostOrder, name)
		if s.Port != 0 { // Ansible heeds a port only on the first mention
			b.hosts[name].vars.add(b.definePort(name, s))
		}
	}
	if s.Group != "" {
		b.addMember(s.Group, name)
	}
	if len(s.Vars) == 0 {
		return nil
	}
	if sameName := b.groups[name]; sameName != nil { // a quirk of Ansible that inventories have come to rely on
		return b.setGroupVars(sameName, s.Vars)
	}
	b.hosts[name].vars.add(b.define(ScopeHost, name, s.Vars)...)
	return nil
}

func (b *builder) definePort(host string, s source.Statement) *Definition {
	entry := tree.Entry{Key: tree.Key("ansible_port", s.Line, 0), Value: tree.Of(s.Port)}
	d := b.define(ScopeHost, host, []tree.Entry{entry})[0]
	d.Format = FormatOther
	return d
}

func (b *builder) setGroupVars(g *group, entries []tree.Entry) error {
	for _, d := range b.define(ScopeGroup, g.name, entries) {
		if d.Name != priorityName {
			g.vars.add(d)
			continue
		}
		priority, ok := wholeNumber(d.value.Data)
		if !ok {
			return errorAt(d.Pos, "%s must be a whole number", priorityName)
		}
		g.priority = priority
	}
	return nil
}

func wholeNumber(data any) (int64, bool) {
	switch data := data.(type) {
	case int64:
		return data, true
	case float64:
		return int64(data), true
	case string:
		n, err := strconv.ParseInt(strings.TrimSpace(data), 10, 64)
		return n, err == nil
	}
	return 0, false
}

// warnOfHostsNamedLikeGroups is silent where a group holds just the host of its name, as
// Kubespray's bastion does, since it then makes no difference which is meant.
func (l *loader) warnOfHostsNamedLikeGroups() {
	for _, name := range l.groupOrder {
		if l.hosts[name] == nil || slices.Equal(l.hostsBelow(name), []string{name}) {
			continue
		}
		var pos Position
		if mentions := l.groups[name].mentions; len(mentions) > 0 {
			pos = mentions[0]
		}
		l.warnf(pos, "%s is both a group and a host, so variables written next to the host may go to the group; rename one", name)
	}
}
