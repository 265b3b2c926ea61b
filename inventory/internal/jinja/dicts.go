package jinja

import "slices"

func dictFilters() table {
	return table{
		"items":      define("", func(c *call) any { return c.pairs(c.value) }),
		"dictsort":   define("case_sensitive? by? reverse?", dictSort),
		"dict2items": define("key_name? value_name?", dictToItems),
		"items2dict": define("key_name? value_name?", itemsToDict),
		"combine":    define("* **", combine).with(needsWhole),
		"extract":    define("container morekeys?", extract),
	}
}

func dictSort(c *call) any {
	position := slices.Index([]string{"key", "value"}, c.strOr("by", "key"))
	if position < 0 {
		panic(c.failed("it sorts by 'key' or by 'value'"))
	}
	return c.sorted(c.pairs(c.value), c.sortKey(int64(position)))
}

func (c *call) itemNames() (key, value any) {
	return c.key(c.argOr("key_name", "key")), c.key(c.argOr("value_name", "value"))
}

func dictToItems(c *call) any {
	keyName, valueName := c.itemNames()
	return transform(c.pairs(c.value), func(pair any) any {
		return dictOf(entry{keyName, pair.(tuple)[0]}, entry{valueName, pair.(tuple)[1]})
	})
}

func itemsToDict(c *call) any {
	if _, ok := asSequence(c.value); !ok {
		panic(c.wrongType(c.value, "the value"))
	}
	keyName, valueName := c.itemNames()
	d := NewDict()
	for _, item := range c.elements(c.value) {
		key, hasKey := c.get(item, keyName)
		value, hasValue := c.get(item, valueName)
		if !hasKey || !hasValue {
			panic(c.failed("an element lacks its key or its value"))
		}
		d.Set(c.key(key), need(value))
	}
	return d
}

func extract(c *call) any {
	v := c.follow(c.arg("container"), c.value)
	keys, isList := asList(c.arg("morekeys"))
	if key := c.arg("morekeys"); !isList && key != nil {
		keys = []any{key}
	}
	for _, key := range keys {
		v = c.follow(v, key)
	}
	return v
}

func combine(c *call) any {
	c.onlyKeywords("recursive", "list_merge")
	dicts := c.flatten(nil, append([]any{c.value}, c.args...), 1, true)
	if len(dicts) == 0 {
		return NewDict()
	}
	for _, d := range dicts {
		c.needDefined(d)
	}
	result := dicts[len(dicts)-1]
	for _, lower := range slices.Backward(dicts[:len(dicts)-1]) {
		result = c.merge(lower, result)
	}
	return result
}

// needDefined stops at anything undefined within v. Whether Ansible does depends on how far it gets in comparing v.
func (e *evaluator) needDefined(v any) {
	e.enter()
	defer e.leave()
	items, _ := asSequence(v)
	if d, ok := v.(*Dict); ok {
		items = e.dict(d).values()
	} else if isUndefined(v) {
		need(v)
	}
	for _, item := range items {
		e.step(1)
		e.needDefined(item)
	}
}

// merge returns the dictionary low with the keys of high laid over it.
func (c *call) merge(low, high any) *Dict {
	c.enter()
	defer c.leave()
	mode := c.strOr("list_merge", "replace")
	if !slices.Contains([]string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}, mode) {
		panic(c.failed("there is no list_merge %s", c.mention(mode)))
	}
	result, over := c.dict(low).clone(), c.dict(high)
	if over.Len() == 0 && result.Len() > 0 {
		return c.dict(low) // not a copy, as a later update() can tell
	}
	if c.equalDicts(result, over) {
		return over.clone()
	}
	for key, value := range over.All() {
		if old, ok := c.get(result, key); ok && isMapping(old) && isMapping(value) && c.flag("recursive") {
			value = c.merge(old, value)
		} else if ok {
			value = c.mergeLists(mode, old, value)
		}
		result.Set(key, value)
	}
	return result
}

func (c *call) mergeLists(mode string, low, high any) any {
	lowItems, lowIsList := asList(low)
	highItems, highIsList := asList(high)
	switch {
	case !lowIsList || !highIsList || mode == "replace":
		return high
	case mode == "keep":
		return low
	case mode == "append_rp" || mode == "prepend_rp":
		low = c.without(lowItems, highItems)
	}
	if mode == "append" || mode == "append_rp" {
		return c.binary("+", low, high)
	}
	return c.binary("+", high, low)
}
