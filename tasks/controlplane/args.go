package controlplane

import (
	"cmp"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// args is an extraArgs: a mapping up to v1beta3, and a list of names and values after it.
type args struct {
	*editor
	root   *yaml.Node
	owner  []string
	asList bool
	// key is for reading flags under another name than extraArgs.
	key string
}

func (a args) all() map[string]string {
	all := map[string]string{}
	n := child(child(a.root, a.owner...), cmp.Or(a.key, "extraArgs"))
	for _, item := range items(n) {
		all[text(child(item, "name"))] = text(child(item, "value"))
	}
	if n != nil && n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			all[pair[0].Value] = pair[1].Value
		}
	}
	return all
}

// set drops a flag whose value is empty.
func (a args) set(name, value string) {
	if a.all()[name] == value {
		return
	}
	owner := a.root
	for _, key := range a.owner {
		owner = a.branch(owner, key, yaml.MappingNode)
	}
	if !a.asList {
		if mapping := a.branch(owner, "extraArgs", yaml.MappingNode); value == "" {
			a.drop(mapping, name)
		} else {
			a.editor.set(mapping, name, value)
		}
		return
	}
	list := a.branch(owner, "extraArgs", yaml.SequenceNode)
	list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool { return text(child(item, "name")) == name })
	list.Style = 0
	a.changed = true
	if value != "" {
		item := &yaml.Node{Kind: yaml.MappingNode}
		a.editor.set(item, "name", name)
		a.editor.set(item, "value", value)
		list.Content = append(list.Content, item)
	}
}

func (a args) replace(flags []etcdflag.Flag) {
	for _, name := range slices.Sorted(maps.Keys(a.all())) {
		if !slices.ContainsFunc(flags, func(f etcdflag.Flag) bool { return f.Name == name }) {
			a.set(name, "")
		}
	}
	for _, f := range flags {
		a.set(f.Name, f.Value)
	}
}
