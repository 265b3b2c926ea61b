package tree

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
)

// A Document is a parsed file.
type Document struct {
	Root     *Node
	Warnings []*input.Error
}

// ParseYAML reads src as Ansible does: as JSON if it is JSON, else as YAML 1.1.
// No error quotes a value, since src may have come from a vault.
func ParseYAML(src string) (*Document, error) {
	if json.Valid([]byte(src)) {
		root, err := ParseJSON(src)
		return &Document{Root: root}, err
	}
	if estimateNodes(src) > MaxNodes {
		return nil, errTooMany
	}
	disguised := insertPlaceholders(src)
	root, err := compose(disguised)
	if err != nil {
		return nil, syntaxError(disguised, err)
	}
	if root == nil {
		return &Document{Root: &Node{}}, nil
	}
	if disguised != src {
		removePlaceholders(root)
	}
	c := &converter{places: newPlaces(src), anchors: map[*yaml.Node]*anchor{}}
	node, err := c.convert(root)
	return &Document{Root: node, Warnings: c.warnings}, err
}

// estimateNodes lets a huge document be refused before the library builds all of it.
func estimateNodes(src string) (n int) {
	for _, opener := range []string{"\n", ",", "- ", "? ", "[", "{"} {
		n += strings.Count(src, opener)
	}
	return n
}

type converter struct {
	places   places
	anchors  map[*yaml.Node]*anchor
	warnings []*input.Error

	unsafe  bool
	depth   int
	deepest int
	weight  int // nodes so far, with aliases expanded
}

// An anchor is a converted node and what each use of it costs.
type anchor struct {
	node           *Node // nil while its content is being converted
	weight, height int
}

// bytesPerNode is how much text weighs as much as one node.
const bytesPerNode = 64

func (c *converter) errorf(y *yaml.Node, format string, args ...any) *input.Error {
	line, _ := c.places.of(y)
	return input.Errorf(line, format, args...)
}

func (c *converter) convert(y *yaml.Node) (*Node, error) {
	switch {
	case y.Kind == yaml.AliasNode:
		return c.alias(y)
	case y.Anchor == "":
		return c.build(y)
	}
	a := &anchor{}
	c.anchors[y] = a
	weight, deepest := c.weight, c.deepest
	c.deepest = c.depth
	node, err := c.build(y)
	a.node, a.weight, a.height = node, c.weight-weight, c.deepest-c.depth
	c.deepest = max(c.deepest, deepest)
	return node, err
}

func (c *converter) alias(y *yaml.Node) (*Node, error) {
	a := c.anchors[y.Alias]
	if a == nil || a.node == nil {
		return nil, c.errorf(y, "this alias refers to a value that contains it")
	}
	return a.node, c.spend(y, a.weight, a.height)
}

func (c *converter) spend(y *yaml.Node, weight, height int) error {
	c.weight += weight
	c.deepest = max(c.deepest, c.depth+height)
	switch {
	case c.deepest > MaxDepth:
		return c.errorf(y, "%w", errTooDeep)
	case c.weight > MaxNodes:
		return c.errorf(y, "with its aliases expanded, %w", errTooMany)
	}
	return nil
}

func (c *converter) build(y *yaml.Node) (*Node, error) {
	if err := c.spend(y, 1+len(y.Value)/bytesPerNode, 1); err != nil {
		return nil, err
	}
	tag := ""
	if y.Style&yaml.TaggedStyle != 0 {
		tag = y.Tag
	}
	defer func(unsafe bool) { c.unsafe = unsafe; c.depth-- }(c.unsafe)
	c.depth++
	c.unsafe = c.unsafe || tag == "!unsafe"

	var node *Node
	var err error
	switch {
	case y.Kind == yaml.ScalarNode:
		node, err = c.scalar(y, tag)
	case y.Kind == yaml.SequenceNode && slices.Contains([]string{"", "!unsafe", "!!seq"}, tag):
		node, err = c.sequence(y)
	case y.Kind == yaml.MappingNode && slices.Contains([]string{"", "!unsafe", "!!map", "!!python/dict"}, tag):
		node, err = c.mapping(y)
	default:
		err = c.errorf(y, "this YAML tag is not supported on a list or a mapping; only !unsafe is")
	}
	if err != nil {
		return nil, err
	}
	return node.at(c.places.of(y)), nil
}

func (c *converter) scalar(y *yaml.Node, tag string) (*Node, error) {
	const quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle
	var node *Node
	switch {
	case tag == "!vault", tag == "!vault-encrypted":
		return newVault(y.Value), nil
	case tag == "!!str", tag == "!!python/unicode", tag == "" && y.Style&quoted != 0:
		node = newString(y.Value)
	case tag == "", tag == "!unsafe": // Ansible types an unsafe scalar even in quotes
		node = plainScalar(y.Value)
	default:
		if node = taggedScalar(tag, y.Value); node == nil {
			return nil, c.errorf(y, `the YAML tag is unknown or does not fit its value; if the value starts with "!", put it in quotes`)
		}
	}
	if _, isString := node.Data.(string); c.unsafe && (node.Kind == Template || node.Kind == Scalar && isString) {
		return newUnsafe(node.Text), nil
	}
	return node, nil
}

// taggedScalar returns nil unless s is a value of the standard type tag.
func taggedScalar(tag, s string) *Node {
	node := plainScalar(s)
	_, isInt := node.Data.(int64)
	_, isFloat := node.Data.(float64)
	_, isBool := node.Data.(bool)
	switch {
	case tag == "!!int" && (isInt || node.Kind == BigInt), tag == "!!float" && isFloat,
		tag == "!!bool" && isBool, tag == "!!timestamp" && node.Kind == Timestamp:
		return node
	case tag == "!!null":
		return &Node{Text: s}
	case tag == "!!float":
		if f, err := strconv.ParseFloat(s, 64); err == nil {
			return &Node{Text: s, Data: f}
		}
	case tag == "!!binary":
		if data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(s), "")); err == nil {
			return &Node{Text: s, Data: string(data)}
		}
	}
	return nil
}

func (c *converter) sequence(y *yaml.Node) (*Node, error) {
	items := make([]*Node, len(y.Content))
	for i, item := range y.Content {
		var err error
		if items[i], err = c.convert(item); err != nil {
			return nil, err
		}
	}
	return newList(items), nil
}

func (c *converter) mapping(y *yaml.Node) (*Node, error) {
	var merged []Entry
	own := make([]Entry, 0, len(y.Content)/2)
	for pair := range slices.Chunk(y.Content, 2) {
		entry, err := c.entry(pair[0], pair[1])
		if err != nil {
			return nil, err
		}
		if pair[0].Tag != "!!merge" {
			own = append(own, entry)
			continue
		}
		entries, ok := mergedEntries(entry.Value)
		if !ok {
			return nil, c.errorf(pair[0], `"<<" merges a mapping or a list of mappings, not %s`, entry.Value.Describe())
		}
		merged = append(merged, entries...)
	}
	node := newMap(slices.Concat(merged, own))
	if slices.ContainsFunc(node.Entries, func(e Entry) bool { return e.Shadowed }) {
		c.warnOfDuplicates(own)
	}
	return node, nil
}

func (c *converter) entry(k, v *yaml.Node) (Entry, error) {
	if k.Tag == "!!merge" {
		k = &yaml.Node{Kind: yaml.ScalarNode, Value: k.Value}
	}
	key, err := c.convert(k)
	if err != nil {
		return Entry{}, err
	}
	if key = key.asKey(); key == nil {
		return Entry{}, c.errorf(k, `a key must be a single value; if this is a template, put the whole value in quotes: "{{ name }}"`)
	}
	value, err := c.convert(v)
	return Entry{Key: key, Value: value}, err
}

// mergedEntries returns what "<<: value" adds, weakest first.
func mergedEntries(value *Node) (entries []Entry, ok bool) {
	sources := []*Node{value}
	if value.Kind == List {
		sources = value.Items
	}
	for _, source := range slices.Backward(sources) {
		if source.Kind != Map {
			return nil, false
		}
		for key, value := range source.Pairs() {
			entries = append(entries, Entry{Key: key, Value: value})
		}
	}
	return entries, true
}

func (c *converter) warnOfDuplicates(entries []Entry) {
	lines := map[any]int{}
	for _, e := range entries {
		if line, ok := lines[e.Key.Data]; ok {
			c.warnings = append(c.warnings, input.Errorf(e.Key.Line, "%q is also set on line %d; the last value is used", e.Name(), line))
		}
		lines[e.Key.Data] = e.Key.Line
	}
}
