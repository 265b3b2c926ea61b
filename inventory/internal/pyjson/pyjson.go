// Package pyjson writes values byte for byte as ansible-inventory does: keys
// sorted, four spaces to a level, and Python's spelling of numbers.
package pyjson

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

// An Encoder appends JSON to Out.
type Encoder struct {
	Out []byte
	// MarkUnsafe wraps unsafe strings, so that Ansible would read them back as such.
	MarkUnsafe bool

	depth int
	empty bool // nothing was written since the last Open
}

// Open starts an object or an array.
func (e *Encoder) Open(bracket byte) {
	e.Out = append(e.Out, bracket)
	e.depth++
	e.empty = true
}

// Close ends an object or an array.
func (e *Encoder) Close(bracket byte) {
	e.depth--
	if !e.empty {
		e.newline()
	}
	e.Out = append(e.Out, bracket)
	e.empty = false
}

// Next starts a member.
func (e *Encoder) Next() {
	if !e.empty {
		e.Out = append(e.Out, ',')
	}
	e.empty = false
	e.newline()
}

// Key starts a member of an object.
func (e *Encoder) Key(key string) {
	e.Next()
	e.String(key)
	e.Out = append(e.Out, ": "...)
}

func (e *Encoder) newline() {
	e.Out = append(e.Out, '\n')
	for range e.depth {
		e.Out = append(e.Out, "    "...)
	}
}

// String writes a string.
func (e *Encoder) String(s string) {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	e.Out = append(e.Out, '"')
	for _, c := range []byte(s) {
		if c >= ' ' && c != '"' && c != '\\' {
			e.Out = append(e.Out, c)
		} else if i := strings.IndexByte(escaped, c); i >= 0 {
			e.Out = append(e.Out, '\\', letters[i])
		} else {
			e.Out = fmt.Appendf(e.Out, `\u%04x`, c)
		}
	}
	e.Out = append(e.Out, '"')
}

// Strings writes an array of strings.
func (e *Encoder) Strings(items []string) {
	e.Open('[')
	for _, item := range items {
		e.Next()
		e.String(item)
	}
	e.Close(']')
}

// Node writes a value as it stands: templates unevaluated, vaults encrypted.
func (e *Encoder) Node(n *tree.Node) {
	switch s, isString := n.Data.(string); {
	case n.Kind == tree.List:
		e.list(n)
	case n.Kind == tree.Map:
		e.mapping(n)
	case n.Kind == tree.Vault:
		e.wrapped(tree.JSONVault, n.Text)
	case n.Kind == tree.Unsafe && e.MarkUnsafe:
		e.wrapped(tree.JSONUnsafe, s)
	case n.Kind == tree.Template:
		e.String(n.Text)
	case n.Kind == tree.Timestamp:
		e.String(strings.Replace(s, " ", "T", 1))
	case isString && n.Kind != tree.BigInt:
		e.String(s)
	default:
		e.Out = append(e.Out, bare(n.Data)...)
	}
}

func (e *Encoder) list(n *tree.Node) {
	e.Open('[')
	for _, item := range n.Items {
		e.Next()
		e.Node(item)
	}
	e.Close(']')
}

func (e *Encoder) mapping(n *tree.Node) {
	type member struct {
		key   string
		value *tree.Node
	}
	members := make([]member, 0, len(n.Entries))
	for key, value := range n.Pairs() {
		members = append(members, member{bare(key.Data), value})
	}
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	e.Open('{')
	for _, m := range members {
		e.Key(m.key)
		e.Node(m.value)
	}
	e.Close('}')
}

func (e *Encoder) wrapped(key, s string) {
	e.Open('{')
	e.Key(key)
	e.String(s)
	e.Close('}')
}

// bare spells a scalar without quotes.
func bare(data any) string {
	f, _ := data.(float64)
	switch {
	case data == nil:
		return "null"
	case data == true:
		return "true"
	case data == false:
		return "false"
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return jinja.Text(data)
}
