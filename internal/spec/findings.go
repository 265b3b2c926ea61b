package spec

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

// Findings are kept free of repeats: one line that is wrong for many hosts is one finding.
type Findings []Finding

func (fs *Findings) add(f Finding, host string) {
	i := slices.IndexFunc(*fs, func(g Finding) bool {
		return g.Rule == f.Rule && g.File == f.File && g.Line == f.Line && g.Message == f.Message
	})
	if i < 0 {
		i, *fs = len(*fs), append(*fs, f)
	}
	if hosts := &(*fs)[i].Hosts; host != "" && !slices.Contains(*hosts, host) {
		*hosts = append(*hosts, host)
	}
}

func finding(rule string, severity deprecations.Severity, name string, def *inventory.Definition, message string) Finding {
	f := Finding{Rule: rule, Severity: severity, Name: name, Message: message}
	if def != nil {
		f.File, f.Line = def.Pos.File, def.Pos.Line
	}
	return f
}

// errorFinding places an error at the innermost line that is at fault.
func errorFinding(name string, def *inventory.Definition, err error) Finding {
	if invalid, ok := errors.AsType[*invalidError](err); ok {
		return finding("invalid-value", deprecations.Error, invalid.name, invalid.def, invalid.text)
	}
	f := finding("unresolved", deprecations.Error, name, def, err.Error())
	if located, ok := errors.AsType[*inventory.Error](err); ok && located.Pos.File != "" {
		f.File, f.Line, f.Message = located.Pos.File, located.Pos.Line, located.Err.Error()
	}
	return f
}

func (fs Findings) sorted() Findings {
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
