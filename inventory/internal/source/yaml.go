package source

import (
	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

// ParseYAML reads a YAML or JSON inventory.
func ParseYAML(src string) (*Source, error) {
	doc, err := tree.ParseYAML(src)
	if err != nil {
		return nil, err
	}
	root := doc.Root
	if root.Kind != tree.Map && !root.IsNull() {
		return nil, input.Errorf(root.Line, "an inventory is a mapping of groups, but this is %s", root.Describe())
	}
	if plugin := root.Get("plugin"); plugin != nil && plugin.Kind != tree.Map && !plugin.IsNull() {
		return nil, &input.Error{Line: plugin.Line, Err: ErrPlugin}
	}
	s := &Source{Warnings: doc.Warnings}
	return s, yamlWalker{Source: s}.each(root.Entries, func(w yamlWalker, e tree.Entry) error {
		_, err := w.group(e)
		return err
	})
}

// yamlWalker also walks what a repeated key has cancelled, so that the
// variables written there can be reported.
type yamlWalker struct {
	*Source
	shadowed bool
}

func (w yamlWalker) each(entries []tree.Entry, visit func(yamlWalker, tree.Entry) error) error {
	for _, e := range entries {
		inner := yamlWalker{Source: w.Source, shadowed: w.shadowed || e.Shadowed}
		if err := visit(inner, e); err != nil && !inner.shadowed {
			return err
		}
	}
	return nil
}

func (w yamlWalker) statement(verb Verb, group string, e tree.Entry) Statement {
	return Statement{Verb: verb, Line: e.Key.Line, Group: group, Shadowed: w.shadowed}
}

func nameOf(e tree.Entry, what string) (string, error) {
	name, ok := e.Key.Data.(string)
	if !ok || name == "" {
		return "", input.Errorf(e.Key.Line, "YAML does not read the %s name %q as text; put it in quotes", what, e.Key.Text)
	}
	return name, checkVisible(name, e.Key.Line)
}

// group reports whether e is a group.
func (w yamlWalker) group(e tree.Entry) (bool, error) {
	if e.Value.Kind != tree.Map && !e.Value.IsNull() {
		w.warnf(e.Key.Line, "%q is skipped: a group is a mapping of hosts, vars and children, but this is %s", e.Name(), e.Value.Describe())
		return false, nil
	}
	group, err := nameOf(e, "group")
	if err != nil {
		return false, err
	}
	w.add(w.statement(AddGroup, group, e))
	return true, w.each(e.Value.Entries, func(w yamlWalker, section tree.Entry) error { return w.section(group, section) })
}

func (w yamlWalker) section(group string, section tree.Entry) error {
	kind := section.Name()
	if kind != "hosts" && kind != "vars" && kind != "children" {
		w.warnf(section.Key.Line,
			"%q in group %s is skipped: a group holds only hosts, vars and children; check the indentation", kind, group)
		return checkVisible(kind, section.Key.Line)
	}
	entries := section.Value.Entries
	if name, ok := section.Value.Data.(string); ok { // "hosts: a" is short for "hosts: {a: }"
		entries = []tree.Entry{{Key: tree.Key(name, section.Value.Line, section.Value.Column), Value: tree.Of(nil)}}
	} else if section.Value.Kind != tree.Map && !section.Value.IsNull() {
		return input.Errorf(section.Key.Line, `%s of group %s must be a mapping, but is %s; write each as "name:", with no dash`,
			kind, group, section.Value.Describe())
	}
	switch kind {
	case "hosts":
		return w.each(entries, func(w yamlWalker, e tree.Entry) error { return w.host(group, e) })
	case "children":
		return w.each(entries, func(w yamlWalker, e tree.Entry) error { return w.child(group, e) })
	}
	statement := w.statement(SetVars, group, section)
	statement.Vars = entries
	w.add(statement)
	return nil
}

func (w yamlWalker) child(parent string, e tree.Entry) error {
	isGroup, err := w.group(e)
	if err != nil {
		return err
	}
	link := w.statement(AddChild, parent, e)
	link.Child = e.Name()
	if isGroup || e.Value.Kind != tree.List {
		w.add(link)
		return nil
	}
	return input.Errorf(e.Key.Line, `group %s must be a mapping, but is a list; put its hosts under "hosts:", each as "name:"`, e.Name())
}

func (w yamlWalker) host(group string, e tree.Entry) error {
	written, err := nameOf(e, "host")
	if err != nil {
		return err
	}
	if !e.Value.HoldsVariables() {
		return input.Errorf(e.Key.Line, `the variables of host %s must be a mapping, but are %s; write each as "name: value"`,
			written, e.Value.Describe())
	}
	statement := w.statement(AddHosts, group, e)
	statement.Vars = e.Value.Entries
	return w.addHosts(statement, written)
}
