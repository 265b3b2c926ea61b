// Package deprecations finds what a Kubespray inventory says in ways that
// Kubespray has since renamed, removed or changed.
//
// [Check] reports it, [Mapped] gives an old variable's value to its successor,
// and [Fix] rewrites the files. None of them needs a host or a network.
package deprecations

import (
	"slices"

	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// Severity is the harm in a Finding.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // etcdspray would deploy the wrong thing
	Warning Severity = "warning" // a setting is lost, or Kubespray fails
	Info    Severity = "info"    // stale, but harmless
)

// A Finding is one place that breaks one rule. It never holds a vaulted value.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Name is the variable, group or filter.
	Name string `json:"name"`
	// File is "-e", and Line 0, for a variable on the command line.
	File string `json:"file"`
	Line int    `json:"line"`
	// Replacement is what to write instead; "" when there is nothing.
	Replacement string `json:"replacement"`
	// Message says what happens, and what to do about it.
	Message string `json:"message"`
	// Hosts are those on which the place takes effect.
	Hosts []string `json:"hosts,omitempty"`
	// Source is the line, with passwords masked; "" if it is vaulted.
	Source string `json:"source,omitempty"`
	// Unfixed says why [Fix] left the place as it is.
	Unfixed string `json:"unfixed,omitempty"`
}

// Options adjust [Check] and [Fix]. The zero value applies every rule.
type Options struct {
	// Target is the Kubespray release to report for, such as "2.28". Empty means master.
	Target string
	// Ignore lists rules, or variables, to keep quiet about.
	Ignore []string
	// Vars, if not nil, evaluates templates. It must be a resolver of the
	// inventory's Kubespray view. Fix does not use it.
	Vars *inventory.Resolver
	// EtcdVersion decides which flags in etcd_extra_vars are gone. Empty means
	// the inventory's etcd_version, if it has one.
	EtcdVersion string
}

// Check returns the findings of an inventory as [inventory.Load] gave it: the
// most severe first, then by file and line. It fails on a bad Target, and if
// the inventory's Kubespray view cannot be read.
func Check(inv *inventory.Inventory, opts Options) ([]Finding, error) {
	c, err := newChecker(inv, opts, readRegular)
	if err != nil {
		return nil, err
	}
	return findings(c.run()), nil
}

// Known reports whether a word in [Options.Ignore] names a rule, or something
// that a rule is about.
func Known(word string) bool {
	return slices.ContainsFunc(rules.Load().All, func(r *rules.Rule) bool {
		return r.ID == word || slices.Contains(r.Names, word)
	})
}

func findings(issues []*issue) []Finding {
	list := make([]Finding, len(issues))
	for i, found := range issues {
		list[i] = found.Finding
	}
	return list
}
