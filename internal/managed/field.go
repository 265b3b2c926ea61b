// Package managed decides which of Kubernetes' settings the inventory manages on a running cluster, and compares them.
//
// A default never changes a running cluster, so a setting counts only while the inventory sets one of its variables, and once
// more after that variable has been taken out, when it goes back to its default. A record on each host remembers those.
package managed

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

// Field is one setting: a flag, or a leaf of a configuration file.
type Field struct {
	Path []string
	// Value is nil for a field that is to be left out.
	Value *yaml.Node
	// Default is what the program takes without the field.
	Default   string
	Variables []string
	// WasGiven says that an earlier run has given the field a value, or was about to.
	WasGiven bool
}

// Name is the path, with dots.
func (f Field) Name() string { return strings.Join(f.Path, ".") }

// Leaves has a field for each value of a document that is not a mapping, except for its kind and version.
func Leaves(document *yaml.Node, variablesOf func(path []string) []string) []Field {
	var all []Field
	var walk func(n *yaml.Node, path []string)
	walk = func(n *yaml.Node, path []string) {
		if n.Kind != yaml.MappingNode {
			if n.Tag == "!!null" {
				n = nil
			}
			all = append(all, Field{Path: path, Value: n, Variables: variablesOf(path)})
			return
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if key := pair[0].Value; len(path) > 0 || key != "kind" && key != "apiVersion" {
				walk(pair[1], append(slices.Clone(path), key))
			}
		}
	}
	walk(document, nil)
	return all
}

// Change is a field that a host does not have.
type Change struct {
	Field
	// Was is nil if the host leaves the field out.
	Was *yaml.Node
}

// Changes are in the order in which they are to be made.
type Changes []Change

// Compare keeps the fields of which a document says something else.
func Compare(document *yaml.Node, fields []Field) Changes {
	var changes Changes
	for _, f := range fields {
		was := yamltree.Child(document, f.Path...)
		if !same(was, f.Value, f.Default) {
			changes = append(changes, Change{f, was})
		}
	}
	return changes
}

// same goes by meaning. kubeadm leaves out what is empty or zero, and spells durations in full.
func same(a, b *yaml.Node, byDefault string) bool {
	if len(yamltree.Items(a))+len(yamltree.Items(b)) > 0 {
		return slices.EqualFunc(yamltree.Items(a), yamltree.Items(b), includes)
	}
	x, y := cmp.Or(yamltree.Text(a), byDefault), cmp.Or(yamltree.Text(b), byDefault)
	return sameText(x, y) || b != nil && x == "" && isZero(y)
}

// includes lets an item of a list say more than is wanted, as kubeadm fills in defaults.
func includes(have, wanted *yaml.Node) bool {
	if wanted.Kind != yaml.MappingNode {
		return same(have, wanted, "")
	}
	return len(Compare(have, Leaves(wanted, func([]string) []string { return nil }))) == 0
}

func isZero(text string) bool { return sameText(text, "0") || sameText(text, "false") }

func sameText(a, b string) bool {
	x, errA := time.ParseDuration(a)
	y, errB := time.ParseDuration(b)
	isBoolean := strings.EqualFold(a, "true") || strings.EqualFold(a, "false")
	return a == b || isBoolean && strings.EqualFold(a, b) || errA == nil && errB == nil && x == y
}

// ApplyTo edits a document. A mapping that loses its last key goes too.
func (all Changes) ApplyTo(document *yaml.Node) {
	for _, c := range all {
		set(document, c.Path, c.Value)
	}
}

func set(parent *yaml.Node, path []string, value *yaml.Node) {
	var e yamltree.Editor
	switch {
	case len(path) > 1:
		child := e.Branch(parent, path[0], yaml.MappingNode)
		if set(child, path[1:], value); len(child.Content) == 0 {
			e.Drop(parent, path[0])
		}
	case value == nil:
		e.Drop(parent, path[0])
	default:
		e.Put(parent, path[0], value)
	}
}

// Diff shows the changes under a title, one line for each value.
func (all Changes) Diff(title string) string {
	if len(all) == 0 {
		return ""
	}
	var diff strings.Builder
	fmt.Fprintf(&diff, "--- %s\n+++ %[1]s\n", title)
	for _, c := range all {
		for i, value := range []*yaml.Node{c.Was, c.Value} {
			if value != nil {
				fmt.Fprintf(&diff, "%c %s: %s\n", "-+"[i], c.Name(), c.show(value))
			}
		}
	}
	return diff.String()
}

// secret matches the names and the values that may hold a password.
var secret = regexp.MustCompile(`\.auth\.|://[^/]*@`)

func (c Change) show(value *yaml.Node) string {
	text := value.Value
	if value.Kind != yaml.ScalarNode {
		flow := *value
		flow.Style = yaml.FlowStyle
		encoded, _ := yaml.Marshal(&flow)
		text = strings.TrimSpace(string(encoded))
	}
	if secret.MatchString(c.Name() + " " + text) {
		return "(not shown)"
	}
	return text
}

// Differences names the changes as settings of a program on a host.
func (all Changes) Differences(host, program string) []spec.Difference {
	differences := make([]spec.Difference, len(all))
	for i, c := range all {
		differences[i] = spec.Difference{Host: host, Variables: c.Variables, What: c.Name() + " of " + program}
	}
	return differences
}

// Refuse takes out the changes that cannot be made, and names them with what the host has.
func (all Changes) Refuse(host, program, remedy string, isFixed func(Field) bool) (Changes, []spec.Difference) {
	var kept Changes
	var refused []spec.Difference
	for _, c := range all {
		if !isFixed(c.Field) {
			kept = append(kept, c)
			continue
		}
		what := fmt.Sprintf("%s of %s, which is %s", c.Name(), program, cmp.Or(yamltree.Text(c.Was), c.Default, "not set"))
		refused = append(refused, spec.Difference{Host: host, Variables: c.Variables, What: what, Remedy: remedy})
	}
	return kept, refused
}
