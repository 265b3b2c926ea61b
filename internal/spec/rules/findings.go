package rules

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/inventory"
)

// Finding is one thing that is wrong or deprecated.
type Finding = deprecations.Finding

// Findings are free of repeats: one line that is wrong for many hosts is one finding.
type Findings []Finding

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
		f.File, f.Line = located.Pos.File, located.Pos.Line
		f.Message = located.Err.Error()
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
	return fs.filter(func(f Finding) bool { return f.Severity == severity })
}

func (fs Findings) filter(keep func(Finding) bool) Findings {
	return slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return !keep(f) })
}

// About keeps the findings that name a variable, as the cause or as its replacement.
func (fs Findings) About(name string) Findings {
	return fs.filter(func(f Finding) bool { return f.Name == name || strings.HasPrefix(f.Replacement, name+":") })
}

// EtcdFirst puts the findings about etcd ahead of the others.
func (fs Findings) EtcdFirst() Findings {
	etcd := fs.filter(func(f Finding) bool { return strings.HasPrefix(f.Name, "etcd") })
	others := fs.filter(func(f Finding) bool { return !strings.HasPrefix(f.Name, "etcd") })
	return slices.Concat(etcd, others)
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

// AtGroup places a finding where the inventory first names a group.
func AtGroup(inv *inventory.Inventory, f Finding, group string) Finding {
	mentions := slices.Concat(inv.GroupMentions(group), inv.GroupMentions("kube_control_plane"))
	if len(mentions) > 0 {
		f.File, f.Line = mentions[0].File, mentions[0].Line
	}
	return f
}
