package jinja

import (
	"slices"
	"strconv"
	"strings"
)

func listFilters() table {
	return table{
		"list":        define("", func(c *call) any { return slices.Clone(c.elements(c.value)) }),
		"first":       define("", func(c *call) any { return c.end(0) }),
		"last":        define("", func(c *call) any { return c.end(-1) }),
		"join":        define("d? attribute?", joinElements),
		"reverse":     define("", reverse),
		"sort":        define("reverse? case_sensitive? attribute?", sortElements),
		"min":         define("case_sensitive? attribute?", func(c *call) any { return c.extreme("<") }),
		"max":         define("case_sensitive? attribute?", func(c *call) any { return c.extreme(">") }),
		"sum":         define("attribute? start?", sum),
		"map":         define("* **", mapElements),
		"select":      define("* **", func(c *call) any { return c.choose(true, nil, c.args) }),
		"reject":      define("* **", func(c *call) any { return c.choose(false, nil, c.args) }),
		"selectattr":  define("attr * **", func(c *call) any { return c.choose(true, c.arg("attr"), c.rest()) }),
		"rejectattr":  define("attr * **", func(c *call) any { return c.choose(false, c.arg("attr"), c.rest()) }),
		"batch":       define("linecount fill_with?", batch),
		"zip":         define("*", func(c *call) any { return c.zip(slices.Min) }).with(needsWhole),
		"zip_longest": define("* **", func(c *call) any { return c.zip(slices.Max) }),
		"product":     define("*", product),
		"flatten": define("levels? skip_nulls?", func(c *call) any {
			levels := MaxNesting
			if c.arg("levels") != nil {
				levels = c.intOr("levels", 0)
			}
			return c.flatten([]any{}, c.value, levels, truthy(c.argOr("skip_nulls", true)))
		}),
	}
}

// end returns the first or the last element, without going through a list.
func (c *call) end(index int64) any {
	items, ok := asSequence(c.value)
	if !ok {
		items = c.iterate(c.value)
	}
	if item, ok := at(items, index); ok {
		return item
	}
	return c.emptySequence()
}

func (c *call) emptySequence() *failure {
	return undefined(c.builtin.name + " of an empty sequence")
}

// getter returns a function that follows a path such as "a.0.b" from an element. A nil path leads nowhere.
func (c *call) getter(path, fallback any) func(any) any {
	var keys []any
	if dotted, ok := path.(string); ok {
		keys = transform(strings.Split(dotted, "."), indexOrName)
	} else if path != nil {
		keys = []any{path}
	}
	return func(v any) any {
		for _, key := range keys {
			if v = c.follow(v, key); fallback != nil && isUndefined(v) {
				v = fallback
			}
		}
		return v
	}
}

func indexOrName(part string) any {
	if i, err := strconv.ParseUint(part, 10, 63); err == nil {
		return int64(i)
	}
	return part
}

// follow returns object[key], which may be undefined.
func (c *call) follow(object, key any) any {
	c.step(1)
	if v, ok := c.item(object, key); ok {
		return v
	}
	return undefined("(...)." + c.mention(key))
}

// sortKey returns a function that gives what to compare an element by.
func (c *call) sortKey(path any) func(any) any {
	get, caseSensitive := c.getter(path, nil), c.flag("case_sensitive")
	return func(item any) any {
		key := need(get(item))
		if s, ok := key.(string); ok && !caseSensitive {
			c.read(len(s))
			return lower(s)
		}
		return key
	}
}

func joinElements(c *call) any {
	get, separator := c.getter(c.arg("attribute"), nil), c.text(c.argOr("d", ""))
	texts := transform(c.iterate(c.value), func(item any) string { return c.text(get(item)) })
	return c.join(texts, separator)
}

func reverse(c *call) any {
	if s, ok := c.value.(string); ok {
		return c.slice(s, nil, nil, int64(-1))
	}
	return sliceOf(c.elements(c.value), nil, nil, int64(-1))
}

func sortElements(c *call) any {
	paths := []any{c.arg("attribute")}
	if several, ok := paths[0].(string); ok {
		paths = listOf(strings.Split(several, ","))
	}
	keys := transform(paths, c.sortKey)
	return c.sorted(c.iterate(c.value), func(item any) any {
		return transform(keys, func(key func(any) any) any { return key(item) })
	})
}

// sorted returns items in a stable order, which the argument reverse turns around.
func (c *call) sorted(items []any, key func(any) any) []any {
	keyed := transform(items, func(item any) entry { return entry{key(item), item} })
	direction := 1
	if c.flag("reverse") {
		direction = -1
	}
	slices.SortStableFunc(keyed, func(a, b entry) int { return direction * c.compare(a.key, b.key) })
	return transform(keyed, func(e entry) any { return e.value })
}

func (c *call) extreme(op string) any {
	items, key := c.iterate(c.value), c.sortKey(c.arg("attribute"))
	if len(items) == 0 {
		return c.emptySequence()
	}
	best := entry{key(items[0]), items[0]}
	for _, item := range items[1:] {
		if k := key(item); c.holds(op, k, best.key) {
			best = entry{k, item}
		}
	}
	return best.value
}

func sum(c *call) any {
	total := c.argOr("start", int64(0))
	if _, ok := total.(string); ok {
		panic(c.failed("it cannot add strings; use join"))
	}
	// Since 3.12, Python makes up for what rounding loses along the way.
	lost := 0.0
	for _, item := range transform(c.iterate(c.value), c.getter(c.arg("attribute"), nil)) {
		a, wasFloat := total.(float64)
		b, _ := asFloat(item)
		total = c.binary("+", total, item)
		if rounded, ok := total.(float64); ok && wasFloat {
			partOfB := rounded - a
			lost += (a - (rounded - partOfB)) + (b - partOfB)
		}
	}
	if lost != 0 && isFinite(lost) {
		return total.(float64) + lost
	}
	return total
}

func mapElements(c *call) any {
	if !truthy(c.value) {
		return []any{}
	}
	if len(c.args) == 0 {
		path, ok := c.keyword("attribute")
		if !ok {
			panic(c.failed("it needs a filter or attribute="))
		}
		c.onlyKeywords("attribute", "default")
		return transform(c.iterate(c.value), c.getter(path, c.arg("default")))
	}
	filter, args := c.filter(c.asString(c.args[0], "the filter")), arguments{c.args[1:], c.keywords}
	c.enter()
	defer c.leave()
	return transform(c.iterate(c.value), func(item any) any { return c.invoke(filter, item, args) })
}

// choose keeps the elements for which a test, given by its name and arguments, has the wanted result.
func (c *call) choose(want bool, path any, test []any) any {
	if !truthy(c.value) {
		return []any{}
	}
	passes := truthy
	if len(test) > 0 {
		b, args := c.test(c.asString(test[0], "the test")), arguments{test[1:], c.keywords}
		passes = func(v any) bool { return truthy(c.invoke(b, v, args)) }
	}
	get := c.getter(path, nil)
	return where(c.iterate(c.value), func(item any) bool { return passes(get(item)) == want })
}

func batch(c *call) any {
	size := c.intOr("linecount", 0)
	if size < 1 {
		panic(c.unsupported("a size below 1"))
	}
	batches := []any{}
	for chunk := range slices.Chunk(c.elements(c.value), size) {
		if fill := c.arg("fill_with"); fill != nil {
			c.reserve(size, itemBytes)
			chunk = append(chunk, slices.Repeat([]any{fill}, size-len(chunk))...)
		}
		batches = append(batches, chunk)
	}
	return batches
}

// columns returns the elements of the value and of each argument.
func (c *call) columns() [][]any {
	return transform(append([]any{c.value}, c.args...), c.elements)
}

func (c *call) zip(rowCount func(lengths []int) int) any {
	c.onlyKeywords("fillvalue")
	columns := c.columns()
	rows := make([]any, rowCount(transform(columns, func(column []any) int { return len(column) })))
	c.reserve(len(rows), len(columns)*itemBytes)
	for i := range rows {
		rows[i] = tuple(transform(columns, func(column []any) any {
			if i < len(column) {
				return column[i]
			}
			return c.arg("fillvalue")
		}))
	}
	return rows
}

func product(c *call) any {
	rows := []any{tuple{}}
	for i, column := range c.columns() {
		c.reserve(len(rows), len(column)*(i+2)*itemBytes)
		longer := make([]any, 0, len(rows)*len(column))
		for _, row := range rows {
			for _, item := range column {
				longer = append(longer, append(slices.Clip(row.(tuple)), item))
			}
		}
		rows = longer
	}
	return rows
}

func (e *evaluator) flatten(flat []any, nested any, levels int, skipNulls bool) []any {
	e.enter()
	defer e.leave()
	for _, item := range e.elements(nested) {
		if skipNulls && (item == nil || item == "None" || item == "null") {
			continue
		}
		if _, ok := asSequence(item); ok && levels > 0 {
			flat = e.flatten(flat, item, levels-1, skipNulls)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}
