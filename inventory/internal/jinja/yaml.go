package jinja

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The filters handle the everyday part of YAML 1.1. Ansible's rarer plain scalars are recognised only to be refused.
var (
	yamlNull    = regexp.MustCompile(`^(|~|null|Null|NULL)$`)
	yamlTrue    = regexp.MustCompile(`^(yes|Yes|YES|true|True|TRUE|on|On|ON)$`)
	yamlFalse   = regexp.MustCompile(`^(no|No|NO|false|False|FALSE|off|Off|OFF)$`)
	yamlInt     = regexp.MustCompile(`^[-+]?(0|[1-9]\d*)$`)
	yamlFloat   = regexp.MustCompile(`^[-+]?\d+\.\d*([eE][-+]\d+)?$`)
	yamlObscure = regexp.MustCompile(`^([-+]?(0[bx][\w]+|\d[\d_]*(:[0-5]?\d)*(\.[\d_]*([eE][-+]\d+)?)?|\.\d[\d_]*([eE][-+]\d+)?` +
		`|\.(?i:inf|nan))|\d{4}-\d\d?-\d\d?([Tt \t].*)?|<<|=|[!&*])$`)

	yamlBlockIndicator = regexp.MustCompile("^([ #,\\[\\]{}&*!|>'\"%@`]|[-?]( |$)|---|\\.\\.\\.)|:( |$)| #| $")
)

func yamlFilters() table {
	return table{
		"from_yaml":    define("", fromYAML),
		"to_yaml":      define("**", func(c *call) any { return c.toYAML(2, nil) }),
		"to_nice_yaml": define("indent? **", func(c *call) any { return c.toYAML(4, false) }),
	}
}

func fromYAML(c *call) any {
	text, ok := c.value.(string)
	if !ok {
		return c.value
	}
	c.step(len(text))
	var document, extra yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil || !errors.Is(decoder.Decode(&extra), io.EOF) {
		panic(c.failed("the value is not one valid YAML document"))
	}
	if strings.Contains(text, "! ") {
		panic(c.unsupported("what may be a tag")) // the parser does not report the tag that is a bare !
	}
	return c.yamlValue(document.Content[0])
}

func (c *call) yamlValue(node *yaml.Node) any {
	c.enter()
	defer c.leave()
	switch {
	case node.Kind == yaml.AliasNode || node.Style&yaml.TaggedStyle != 0:
		panic(c.unsupported("an alias or a tag"))
	case node.Kind == yaml.SequenceNode:
		return transform(node.Content, c.yamlValue)
	case node.Kind == yaml.MappingNode:
		d := NewDict()
		for i := 0; i < len(node.Content); i += 2 {
			d.Set(c.key(c.yamlValue(node.Content[i])), c.yamlValue(node.Content[i+1]))
		}
		return d
	case node.Style != 0:
		return node.Value
	}
	return c.plainScalar(node.Value)
}

// plainScalar returns what an unquoted scalar means.
func (c *call) plainScalar(s string) any {
	switch {
	case yamlNull.MatchString(s):
		return nil
	case yamlTrue.MatchString(s), yamlFalse.MatchString(s):
		return yamlTrue.MatchString(s)
	case yamlInt.MatchString(s):
		n, _ := parseInt(s, 10)
		return n
	case yamlFloat.MatchString(s):
		f, _ := parseFloat(s)
		return f
	case yamlObscure.MatchString(s):
		panic(c.unsupported("a scalar that may be a date, a merge or a number that is not plain decimal"))
	}
	return s
}

// yamlWriter writes what libyaml does, as long as libyaml would not fold a line or make an alias.
type yamlWriter struct {
	*call
	out       strings.Builder
	lineStart int
	indent    int
	width     int
	sortKeys  bool
	flow      any // true, false, or nil for flow style where there are only scalars
	seen      map[any]bool
}

func (c *call) toYAML(indent int, flow any) string {
	c.onlyKeywords("indent", "width", "sort_keys", "default_flow_style")
	w := yamlWriter{
		call: c, indent: c.intOr("indent", indent), width: c.intOr("width", 80), seen: map[any]bool{},
		sortKeys: truthy(c.argOr("sort_keys", true)), flow: c.argOr("default_flow_style", flow),
	}
	if w.indent < 2 || w.indent > 9 || w.width <= 2*w.indent {
		panic(c.unsupported("an indent outside 2 to 9, or so small a width,"))
	}
	w.node(c.value, 0, false)
	w.newline(0)
	return w.out.String()
}

func (w *yamlWriter) put(parts ...string) { w.write(&w.out, parts...) }
func (w *yamlWriter) column() int         { return w.out.Len() - w.lineStart }

func (w *yamlWriter) newline(column int) {
	w.put("\n")
	w.lineStart = w.out.Len()
	w.put(w.repeat(" ", column))
}

// mayFold marks a place where libyaml starts a new line if this one is too long.
func (w *yamlWriter) mayFold() {
	if w.column() > w.width {
		panic(w.unsupported("folding a line longer than width="))
	}
}

func isCollection(v any) bool {
	_, isTuple := v.(tuple)
	return isTuple || isContainer(v)
}

func (w *yamlWriter) children(v any) []any {
	if isMapping(v) {
		return w.dict(v).values()
	}
	return w.elements(v)
}

func (w *yamlWriter) isBlock(v any) bool {
	if !isCollection(v) || !truthy(v) || truthy(w.flow) {
		return false
	}
	return w.flow != nil || slices.ContainsFunc(w.children(v), isCollection)
}

// node writes v where the output stands. The further lines of a block start at column.
func (w *yamlWriter) node(v any, column int, inFlow bool) {
	w.enter()
	defer w.leave()
	if !isCollection(need(v)) {
		w.scalar(v, inFlow)
		return
	}
	w.refuseAlias(v)
	switch block := w.isBlock(v); {
	case block && isMapping(v):
		w.blockMapping(w.members(v), column)
	case block:
		for i, item := range w.iterate(v) {
			if i > 0 {
				w.newline(column)
			}
			if w.put("- "); w.isBlock(item) {
				w.put(w.repeat(" ", w.indent-len("- ")))
			}
			w.node(item, column+w.indent, false)
		}
	case isMapping(v):
		w.flowItems("{", w.members(v), "}", func(pair any) {
			w.mappingKey(pair.(tuple)[0], true)
			w.put(" ")
			w.node(pair.(tuple)[1], 0, true)
		})
	default:
		w.flowItems("[", w.iterate(v), "]", func(item any) { w.node(item, 0, true) })
	}
}

func (w *yamlWriter) members(v any) []any {
	pairs := w.pairs(v)
	if w.sortKeys {
		slices.SortFunc(pairs, func(a, b any) int {
			x, y := a.(tuple)[0], b.(tuple)[0]
			if typeName(x) != typeName(y) {
				panic(w.unsupported("sorting keys of different types"))
			}
			return w.compare(x, y)
		})
	}
	return pairs
}

func (w *yamlWriter) refuseAlias(v any) {
	identity := v
	if items, ok := asSequence(v); ok {
		if identity = nil; len(items) > 0 {
			identity = &items[0]
		}
	} else if _, ok := v.(*Dict); !ok {
		panic(w.unsupported("an object such as hostvars"))
	}
	if w.seen[identity] {
		panic(w.unsupported("a list or dict that occurs twice"))
	}
	w.seen[identity] = true
}

func (w *yamlWriter) blockMapping(pairs []any, column int) {
	for i, pair := range pairs {
		if i > 0 {
			w.newline(column)
		}
		key, value := pair.(tuple)[0], pair.(tuple)[1]
		switch w.mappingKey(key, false); {
		case !w.isBlock(value):
			w.put(" ")
		case isMapping(value):
			w.newline(column + w.indent)
		default:
			w.newline(column)
		}
		w.node(value, w.column(), false)
	}
}

func (w *yamlWriter) flowItems(opening string, items []any, closing string, writeItem func(any)) {
	w.put(opening)
	for i, item := range items {
		if i > 0 {
			w.put(", ")
		}
		w.mayFold()
		writeItem(item)
	}
	w.put(closing)
}

func (w *yamlWriter) mappingKey(key any, inFlow bool) {
	const longestSimpleKey = 120
	if key == "" || len(w.text(key)) > longestSimpleKey {
		panic(w.unsupported("an empty or very long key"))
	}
	w.scalar(key, inFlow)
	w.put(":")
}

func (w *yamlWriter) scalar(v any, inFlow bool) {
	s, isString := v.(string)
	switch {
	case !isString:
		if s = jsonScalar(v); strings.ContainsAny(s, "+-IN") && !yamlInt.MatchString(s) && !yamlFloat.MatchString(s) {
			panic(w.unsupported("a float with an exponent, infinity or NaN"))
		}
	case strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }):
		panic(w.unsupported("a string of several lines or beyond ASCII"))
	case yamlBlockIndicator.MatchString(s), inFlow && strings.ContainsAny(s, ",?[]{}:"), w.plainScalar(s) != v:
		s = "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	lastSpace := strings.LastIndexByte(s, ' ') + 1
	if w.put(s[:lastSpace]); lastSpace > 0 {
		w.mayFold()
	}
	w.put(s[lastSpace:])
}
