package jinja

import "strings"

func generalFilters() table {
	return table{
		"default d":  define("default_value? boolean?", defaultValue).with(seesFailures),
		"mandatory":  define("msg?", mandatory).with(seesFailures),
		"ternary":    define("true_val false_val none_val?", ternary).with(seesFailures),
		"type_debug": define("", typeDebug).with(seesFailures),
		"bool":       define("", toBool),
		"string":     define("", func(c *call) any { return c.text(c.value) }),
		"length count": define("", func(c *call) any {
			n, ok := length(c.value)
			if !ok {
				panic(c.wrongType(c.value, "the value"))
			}
			return int64(n)
		}),
	}
}

func defaultValue(c *call) any {
	replaceFalse, ok := c.argOr("boolean", false).(bool)
	if !ok {
		panic(c.failed("its second argument must be true or false"))
	}
	if isUndefined(c.value) || replaceFalse && !truthy(c.value) {
		return c.argOr("default_value", "")
	}
	return c.value
}

func mandatory(c *call) any {
	if !isUndefined(c.value) {
		return c.value
	}
	if message := c.arg("msg"); message != nil && c.mention(message) == message {
		panic(c.failed("%s", message))
	}
	panic(c.failed("%v", c.value.(*failure).err))
}

func ternary(c *call) any {
	if c.value == nil && c.arg("none_val") != nil {
		return c.arg("none_val")
	}
	if truthy(c.value) {
		return c.arg("true_val")
	}
	return c.arg("false_val")
}

func typeDebug(c *call) any {
	if isUndefined(c.value) {
		return "UndefinedMarker"
	}
	switch c.value.(type) {
	case *failure:
		panic(c.unsupported("a value that failed"))
	case Mapping, *namespace, *loop, *function:
		panic(c.unsupported("an object such as hostvars"))
	}
	return typeName(c.value)
}

func toBool(c *call) any {
	if f, ok := asFloat(c.value); ok {
		return f == 1
	}
	s := strings.ToLower(c.text(c.value))
	return s == "yes" || s == "on" || s == "true" || s == "1"
}
