package jinja

import "slices"

func sequenceMethods() table {
	return table{
		"index": define("value /", func(c *call) any { return int64(c.position()) }),
		"count": define("value /", func(c *call) any {
			return int64(len(where(c.iterate(c.value), func(item any) bool { return c.equal(item, c.arg("value")) })))
		}),
	}
}

// position returns where the argument is in the receiver.
func (c *call) position() int {
	items, _ := asSequence(c.value)
	i := c.indexOf(items, c.arg("value"))
	if i < 0 {
		panic(c.failed("the value is not in the %s", typeName(c.value)))
	}
	return i
}

// changing defines a method that returns None.
func changing(signature string, change func(*call)) *builtin {
	return define(signature, func(c *call) any {
		change(c)
		return nil
	}).with(needsWhole)
}

func listMethods() table {
	return table{
		"copy":    define("", func(c *call) any { return slices.Clone(c.iterate(c.value)) }),
		"pop":     define("index? /", popElement),
		"append":  changing("item /", func(c *call) { c.extend(c.args) }),
		"extend":  changing("items /", func(c *call) { c.extend(c.elements(c.arg("items"))) }),
		"clear":   changing("", func(c *call) { c.mutableList().items = nil }),
		"reverse": changing("", func(c *call) { slices.Reverse(c.reorder().items) }),
		"remove":  changing("value /", func(c *call) { c.removeAt(c.position()) }),
		"insert": changing("index item /", func(c *call) {
			l := c.reorder()
			i := len(sliceOf(l.items, nil, int64(c.intOr("index", 0)), nil))
			l.items = slices.Insert(l.items, i, c.arg("item"))
		}),
		"sort": changing("reverse?", func(c *call) {
			l := c.mutableList()
			l.items = c.sorted(l.items, need)
		}),
	}
}

func (c *call) extend(items []any) {
	l := c.mutableList()
	c.fit((len(l.items) + len(items)) * itemBytes)
	l.items = append(l.items, items...)
}

func (c *call) removeAt(i int) {
	l := c.reorder()
	l.items = slices.Delete(l.items, i, i+1)
}

func popElement(c *call) any {
	items, i := c.mutableList().items, c.intOr("index", -1)
	item, ok := at(items, int64(i))
	if !ok {
		panic(c.failed("the index is out of range"))
	}
	c.removeAt((i + len(items)) % len(items))
	return item
}

func dictMethods() table {
	return table{
		"keys": define("", func(c *call) any { return c.iterate(c.value) }),
		"items": define("", func(c *call) any {
			return transform(c.dict(c.value).entries, func(e entry) any { return tuple{e.key, e.value} })
		}),
		"values": define("", func(c *call) any { return c.dict(c.value).values() }),
		"get": define("key default? /", func(c *call) any {
			if v, ok := c.get(c.value, c.key(c.arg("key"))); ok {
				return v
			}
			return c.arg("default")
		}),
		"copy":       define("", func(c *call) any { return c.dict(c.value).clone() }),
		"pop":        define("key default? /", popKey),
		"setdefault": define("key default? /", setDefault),
		"update":     changing("* **", func(c *call) { c.update(c.mutableDict()) }),
		"clear": changing("", func(c *call) {
			d := c.mutableDict()
			d.entries, d.index = nil, nil
		}),
	}.refusing("fromkeys popitem")
}

// pairs returns the keys and values of a dictionary as tuples, for callers that need every value.
func (e *evaluator) pairs(v any) []any {
	d := e.dict(v)
	pairs := make([]any, 0, d.Len())
	for key, value := range d.All() {
		pairs = append(pairs, tuple{key, need(value)})
	}
	return pairs
}

// update adds to d the arguments of dict(): a dictionary or a list of pairs, and keywords.
func (c *call) update(d *Dict) *Dict {
	if len(c.args) > 1 {
		panic(c.failed("it takes one dict or list of pairs"))
	}
	for _, source := range c.args {
		if isMapping(source) {
			source = c.pairs(source)
		}
		for _, element := range c.iterate(source) {
			key, value := c.pair(element)
			d.Set(c.key(key), value)
		}
	}
	for _, k := range c.keywords {
		d.Set(k.name, k.value)
	}
	return d
}

func (c *call) pair(v any) (first, second any) {
	items := c.elements(v)
	if len(items) != 2 {
		panic(c.failed("expected a pair, not %d values", len(items)))
	}
	return items[0], items[1]
}

func popKey(c *call) any {
	d, key := c.mutableDict(), c.key(c.arg("key"))
	value, ok := d.Get(key)
	if ok {
		c.step(d.Len())
		d.remove(key)
		return value
	}
	if value, ok = c.given("default"); !ok {
		panic(c.failed("there is no key %s", c.mention(key)))
	}
	return value
}

func setDefault(c *call) any {
	d, key := c.mutableDict(), c.key(c.arg("key"))
	value, ok := d.Get(key)
	if !ok {
		value = c.arg("default")
		d.Set(key, value)
	}
	return value
}
