package yamltree

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Merge carries the step from base to next over to own, which somebody may have edited since it was made as base.
// Where both have changed the same thing, own stays, unless that thing is forced.
//
// The items of a list are told apart by their name, or by the flag that they are. A thing is forced by its key
// after its parent's, as in command/--profiling or volumes/audit-logs.
func Merge(base, own, next *yaml.Node, forced ...string) *yaml.Node {
	return merge(base, own, next, "", forced)
}

func merge(base, own, next *yaml.Node, name string, forced []string) *yaml.Node {
	if len(Items(own)) > 0 && next == nil {
		left := merge(base, own, &yaml.Node{Kind: yaml.SequenceNode}, name, forced)
		if len(left.Content) == 0 {
			return nil
		}
		return left
	}
	if own == nil || next == nil || own.Kind != next.Kind || !isKeyed(own) || !isKeyed(next) {
		if Equal(base, own) {
			return next
		}
		return own
	}
	merged := *own
	merged.Content = nil
	bases, owns, nexts := entriesOf(base), entriesOf(own), entriesOf(next)
	added := slices.DeleteFunc(slices.Clone(nexts), func(e entry) bool { return owns.get(e.name) != nil })
	for _, e := range slices.Concat(owns, added) {
		value, plain := nexts.get(e.name), strings.TrimRight(e.name, "#")
		if !slices.Contains(forced, name+"/"+plain) {
			value = merge(bases.get(e.name), owns.get(e.name), value, plain, forced)
		}
		if value != nil && e.key != nil {
			merged.Content = append(merged.Content, e.key)
		}
		if value != nil {
			merged.Content = append(merged.Content, value)
		}
	}
	return &merged
}

// entry is a key of a mapping with its value, or an item of a list. A name that repeats gets a # for each time.
type entry struct {
	name       string
	key, value *yaml.Node
}

type entries []entry

func (all entries) get(name string) *yaml.Node {
	if i := slices.IndexFunc(all, func(e entry) bool { return e.name == name }); i >= 0 {
		return all[i].value
	}
	return nil
}

func entriesOf(n *yaml.Node) entries {
	var all entries
	for _, item := range Items(n) {
		name := nameOf(item)
		for all.get(name) != nil {
			name += "#"
		}
		all = append(all, entry{name: name, value: item})
	}
	if n != nil && n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			all = append(all, entry{pair[0].Value, pair[0], pair[1]})
		}
	}
	return all
}

func nameOf(item *yaml.Node) string {
	if item.Kind == yaml.ScalarNode {
		flag, _, _ := strings.Cut(item.Value, "=")
		return flag
	}
	return Text(Child(item, "name"))
}

func isKeyed(n *yaml.Node) bool {
	isNameless := func(item *yaml.Node) bool { return nameOf(item) == "" }
	return n.Kind == yaml.MappingNode || n.Kind == yaml.SequenceNode && !slices.ContainsFunc(n.Content, isNameless)
}
