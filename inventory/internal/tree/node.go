// Package tree parses the notations that variables are written in (YAML 1.1,
// JSON, Python literals and key=value words) into values that know their place.
package tree

import (
	"fmt"
	"iter"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
)

// Limits on one document.
const (
	MaxDepth = 100
	MaxNodes = 2_000_000 // with every alias expanded
)

var (
	errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
	errTooMany = fmt.Errorf("the document exceeds the limit of %d values", MaxNodes)
)

// Kind says how a Node becomes a value.
type Kind uint8

// The kinds of Node.
const (
	Scalar    Kind = iota
	Unsafe         // a string that is never templated
	Timestamp      // its value is the string that Python would print
	BigInt         // past int64; its value is the string of its digits
	Template
	Vault // Text is the encrypted payload
	List
	Map
)

// A Node is a value as written. Nodes are immutable, and aliases share them.
type Node struct {
	Kind Kind
	// Dynamic says that the node is or holds a template or a vault.
	Dynamic bool
	// Vaulted says that the node is or holds a vault.
	Vaulted      bool
	Line, Column int
	Text         string // a scalar as written, unquoted
	Data         any    // the value, unless Dynamic
	Items        []*Node
	Entries      []Entry

	// Template parses a node of that kind, once.
	Template func() (*jinja.Template, error)
}

// An Entry is one key of a mapping.
type Entry struct {
	Key, Value *Node
	// Shadowed says that an entry further down the file has the same key.
	Shadowed bool
}

// Name is the entry's key as a string.
func (e Entry) Name() string { return jinja.Text(e.Key.Data) }

// IsNull reports whether the node holds nothing.
func (n *Node) IsNull() bool { return n.Kind == Scalar && n.Data == nil }

// HoldsVariables reports whether the node is a mapping or, which Ansible takes
// for the same, anything empty.
func (n *Node) HoldsVariables() bool {
	return n.Kind == Map || !n.Dynamic && !jinja.Truthy(n.Data)
}

// Pairs yields a mapping's keys and the values that count.
func (n *Node) Pairs() iter.Seq2[*Node, *Node] {
	return func(yield func(key, value *Node) bool) {
		for _, e := range n.Entries {
			if !e.Shadowed && !yield(e.Key, e.Value) {
				return
			}
		}
	}
}

// Get returns a mapping's value for key, or nil.
func (n *Node) Get(key string) *Node {
	for k, v := range n.Pairs() {
		if k.Data == key {
			return v
		}
	}
	return nil
}

// Templates yields every template in the node.
func (n *Node) Templates() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.eachTemplate(yield) }
}

func (n *Node) eachTemplate(yield func(*Node) bool) bool {
	if !n.Dynamic {
		return true
	}
	for _, item := range n.Items {
		if !item.eachTemplate(yield) {
			return false
		}
	}
	for _, value := range n.Pairs() {
		if !value.eachTemplate(yield) {
			return false
		}
	}
	return n.Kind != Template || yield(n)
}

// Resolve returns the node's value, with what leaf makes of each template and vault.
func (n *Node) Resolve(leaf func(*Node) (any, error)) (any, error) {
	switch {
	case !n.Dynamic:
		return n.Data, nil
	case n.Kind == List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			var err error
			if list[i], err = item.Resolve(leaf); err != nil {
				return nil, err
			}
		}
		return list, nil
	case n.Kind == Map:
		dict := jinja.NewDict()
		for key, value := range n.Pairs() {
			data, err := value.Resolve(leaf)
			if err != nil {
				return nil, err
			}
			dict.Set(key.Data, data)
		}
		return dict, nil
	}
	return leaf(n)
}

// Describe names the node's type for a message.
func (n *Node) Describe() string {
	switch {
	case n.Kind == List:
		return "a list"
	case n.Kind == Map:
		return "a mapping"
	case n.IsNull():
		return "nothing"
	case strings.Contains(n.Text, ":\u00a0"):
		return "a single value, because a no-break space (U+00A0) follows the colon"
	}
	return "a single value"
}

// Of wraps plain data. Its strings may be templates.
func Of(data any) *Node {
	switch data := data.(type) {
	case string:
		return newString(data)
	case int:
		return Of(int64(data))
	case []any:
		items := make([]*Node, len(data))
		for i, item := range data {
			items[i] = Of(item)
		}
		return newList(items)
	case *jinja.Dict:
		var entries []Entry
		for key, value := range data.All() {
			entries = append(entries, Entry{Key: &Node{Data: key}, Value: Of(value)})
		}
		return newMap(entries)
	}
	return &Node{Data: data, Text: jinja.Text(data)}
}

// Key returns a node for a variable's name.
func Key(name string, line, column int) *Node {
	return &Node{Data: name, Text: name, Line: line, Column: column}
}

func newString(s string) *Node {
	if !jinja.IsTemplate(s) {
		return &Node{Text: s, Data: s}
	}
	parse := sync.OnceValues(func() (*jinja.Template, error) { return jinja.Parse(s) })
	return &Node{Kind: Template, Dynamic: true, Text: s, Template: parse}
}

func newUnsafe(s string) *Node { return &Node{Kind: Unsafe, Text: s, Data: s} }

func newVault(payload string) *Node {
	return &Node{Kind: Vault, Dynamic: true, Vaulted: true, Text: payload}
}

func newList(items []*Node) *Node {
	n := &Node{Kind: List, Items: items}
	data := make([]any, len(items))
	for i, item := range items {
		n.inherit(item)
		data[i] = item.Data
	}
	if !n.Dynamic {
		n.Data = data
	}
	return n
}

func newMap(entries []Entry) *Node {
	n := &Node{Kind: Map, Entries: entries}
	last := make(map[any]int, len(entries))
	for i, e := range entries {
		if earlier, ok := last[e.Key.Data]; ok {
			entries[earlier].Shadowed = true
		}
		entries[i].Shadowed = false
		last[e.Key.Data] = i
	}
	for _, value := range n.Pairs() {
		n.inherit(value)
	}
	if len(last) < len(entries) {
		keepFirstPlaces(entries, last)
	}
	if !n.Dynamic {
		data := jinja.NewDict()
		for key, value := range n.Pairs() {
			data.Set(key.Data, value.Data)
		}
		n.Data = data
	}
	return n
}

// keepFirstPlaces gives a repeated key its last value in its first place, as
// Python does, by swapping the two entries.
func keepFirstPlaces(entries []Entry, last map[any]int) {
	for i, e := range entries {
		if winner, ok := last[e.Key.Data]; ok {
			entries[i], entries[winner] = entries[winner], entries[i]
			delete(last, e.Key.Data)
		}
	}
}

func (n *Node) inherit(child *Node) {
	n.Dynamic = n.Dynamic || child.Dynamic
	n.Vaulted = n.Vaulted || child.Vaulted
}

func (n *Node) at(line, column int) *Node {
	n.Line, n.Column = line, column
	return n
}

// asKey returns the node as a mapping's key, which is never templated, or nil
// if it cannot be one.
func (n *Node) asKey() *Node {
	switch n.Kind {
	case List, Map, Vault:
		return nil
	case Template, Unsafe:
		return Key(n.Text, n.Line, n.Column)
	}
	return n
}
