package rules

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/inventory"
)

// Finding is one thing that is wrong or stale.
type Finding = deprecations.Finding

// Findings are free of repeats: one line that is wrong for many hosts is one finding.
type Findings []Finding

// Collector gathers findings, and merges those that differ only in their hosts.
type Collector struct {
	findings Findings
	index    map[findingKey]int
	listed   map[listing]bool
}

type findingKey struct {
	rule, file, message string
	line                int
}

type listing struct {
	finding int
	host    string
}

// Add records a finding for the hosts that it applies to.
func (c *Collector) Add(f Finding, hosts ...string) {
	if c.index == nil {
		c.index, c.listed = map[findingKey]int{}, map[listing]bool{}
	}
	key := findingKey{f.Rule, f.File, f.Message, f.Line}
	// A template's error names the host. The first one stands for all.
	if len(hosts) == 1 {
		key.message = strings.Replace(key.message, " of host "+hosts[0], "", 1)
	}
	i, seen := c.index[key]
	if !seen {
		i = len(c.findings)
		c.index[key], c.findings = i, append(c.findings, f)
	}
	for _, host := range hosts {
		if !c.listed[listing{i, host}] {
			c.listed[listing{i, host}], c.findings[i].Hosts = true, append(c.findings[i].Hosts, host)
		}
	}
}

// NewFinding makes a finding about a variable, at the line that defines it. def may be nil.
func NewFinding(rule string, severity deprecations.Severity, name string, def *inventory.Definition, message string) Finding {
	f := Finding{Rule: rule, Severity: severity, Name: name, Message: message}
	if def != nil {
		f.File, f.Line = def.Pos.File, def.Pos.Line
	}
	return f
}

// FromError places an error at the innermost line that is at fault.
func FromError(name string, def *inventory.Definition, err error) Finding {
	if invalid, ok := errors.AsType[*ValueError](err); ok {
		return NewFinding("invalid-value", deprecations.Error, invalid.Name, invalid.Definition, invalid.Message)
	}
	f := NewFinding("unresolved", deprecations.Error, name, def, err.Error())
	if located, ok := errors.AsType[*inventory.Error](err); ok && located.Pos.File != "" {
		f.File, f.Line, f.Message = located.Pos.File, located.Pos.Line, located.Err.Error()
	}
	return f
}

// Sorted orders the findings by file and line, in place.
func (fs Findings) Sorted() Findings {
	for _, f := range fs {
		slices.Sort(f.Hosts)
	}
	slices.SortStableFunc(fs, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return fs
}

// Of keeps the findings of one severity.
func (fs Findings) Of(severity deprecations.Severity) Findings {
	return slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return f.Severity != severity })
}

// About keeps the findings that name a variable, as the culprit or as its replacement.
func (fs Findings) About(name string) Findings {
	return slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return f.Name != name && !strings.HasPrefix(f.Replacement, name+":") })
}

// EtcdFirst puts the findings that bear on etcd ahead of the others.
func (fs Findings) EtcdFirst() Findings {
	isEtcd := func(f Finding) bool { return strings.HasPrefix(f.Name, "etcd") }
	return slices.Concat(slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return !isEtcd(f) }), slices.DeleteFunc(slices.Clone(fs), isEtcd))
}

// Err is an *InvalidError if any finding is an error, and otherwise nil.
func (fs Findings) Err() error {
	if errs := fs.Of(deprecations.Error); len(errs) > 0 {
		return &InvalidError{errs}
	}
	return nil
}

// InvalidError is an inventory that must not be applied.
type InvalidError struct{ Findings Findings }

func (e *InvalidError) Error() string {
	lines := make([]string, len(e.Findings))
	for i, f := range e.Findings {
		lines[i] = Describe(f)
	}
	return strings.Join(lines, "\n")
}

// Describe puts a finding on one line, with its place.
func Describe(f Finding) string {
	if f.File == "" {
		return f.Message
	}
	return inventory.Position{File: f.File, Line: f.Line}.String() + ": " + f.Message
}

// ValueError is a value that its variable cannot have.
type ValueError struct {
	Name string
	// Definition is nil if a default or a fact gave the value.
	Definition *inventory.Definition
	Message    string
}

func (e *ValueError) Error() string { return e.Message }

// Findings lists what has been added, in that order.
func (c *Collector) Findings() Findings { return c.findings }

// AtGroup places a finding where the inventory first names a group.
func AtGroup(inv *inventory.Inventory, f Finding, group string) Finding {
	if mentions := slices.Concat(inv.GroupMentions(group), inv.GroupMentions("kube_control_plane")); len(mentions) > 0 {
		f.File, f.Line = mentions[0].File, mentions[0].Line
	}
	return f
}
