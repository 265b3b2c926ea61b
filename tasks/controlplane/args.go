package controlplane

import (
	"maps"
	"slices"

	"github.com/etcdspray/etcdspray/internal/yamltree"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// args is an extraArgs: a mapping up to v1beta3, and a list of names and values after it.
type args struct {
	*yamltree.Editor
	root   *yaml.Node
	owner  []string
	asList bool
}

func (a args) all() map[string]string {
	all := map[string]string{}
	n := yamltree.Child(yamltree.Child(a.root, a.owner...), "extraArgs")
	for _, item := range yamltree.Items(n) {
		all[yamltree.Text(yamltree.Child(item, "name"))] = yamltree.Text(yamltree.Child(item, "value"))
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
		owner = a.Branch(owner, key, yaml.MappingNode)
	}
	if !a.asList {
		if mapping := a.Branch(owner, "extraArgs", yaml.MappingNode); value == "" {
			a.Drop(mapping, name)
		} else {
			a.Set(mapping, name, value)
		}
		return
	}
	list := a.Branch(owner, "extraArgs", yaml.SequenceNode)
	isNamed := func(item *yaml.Node) bool { return yamltree.Text(yamltree.Child(item, "name")) == name }
	at := slices.IndexFunc(list.Content, isNamed)
	list.Content = slices.DeleteFunc(list.Content, isNamed)
	list.Style = 0
	a.Changed = true
	if at < 0 {
		at = len(list.Content)
	}
	if value != "" {
		item := &yaml.Node{Kind: yaml.MappingNode}
		a.Set(item, "name", name)
		a.Set(item, "value", value)
		list.Content = slices.Insert(list.Content, at, item)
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
