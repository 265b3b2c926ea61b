package controlplane

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// child follows keys down from a mapping. It gives nil where the way ends.
func child(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		i := keyIndex(n, key)
		if i < 0 {
			return nil
		}
		n = n.Content[i+1]
	}
	return n
}

func keyIndex(n *yaml.Node, key string) int {
	for i := 0; n != nil && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func items(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

func text(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	return n.Value
}

func texts(n *yaml.Node) []string {
	var all []string
	for _, item := range items(n) {
		all = append(all, item.Value)
	}
	return all
}

// lineEnd is the one that a file uses.
func lineEnd(content []byte) string {
	if bytes.Contains(content, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func scalarNode(value string) *yaml.Node {
	n := &yaml.Node{}
	// Encoding quotes what kubeadm's older YAML would read as a number or a boolean.
	_ = n.Encode(value)
	return n
}

// editor changes a YAML tree, and knows whether it has.
type editor struct{ changed bool }

func (e *editor) put(parent *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	e.changed = true
	parent.Style = 0
	if i := keyIndex(parent, key); i >= 0 {
		parent.Content[i+1] = value
	} else {
		parent.Content = append(parent.Content, scalarNode(key), value)
	}
	return value
}

// branch gives the mapping or sequence under a key, and makes it if need be.
func (e *editor) branch(parent *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	if n := child(parent, key); n != nil && n.Kind == kind {
		return n
	}
	return e.put(parent, key, &yaml.Node{Kind: kind})
}

func (e *editor) set(parent *yaml.Node, key, value string) {
	if text(child(parent, key)) != value {
		e.put(parent, key, scalarNode(value))
	}
}

func (e *editor) setList(parent *yaml.Node, key string, values []string) {
	if slices.Equal(texts(child(parent, key)), values) {
		return
	}
	list := e.put(parent, key, &yaml.Node{Kind: yaml.SequenceNode})
	for _, value := range values {
		list.Content = append(list.Content, scalarNode(value))
	}
}

func (e *editor) drop(parent *yaml.Node, key string) {
	if i := keyIndex(parent, key); i >= 0 {
		e.changed = true
		parent.Content = slices.Delete(parent.Content, i, i+2)
	}
}
