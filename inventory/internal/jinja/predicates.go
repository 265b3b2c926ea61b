package jinja

import (
	"math"
	"slices"
	"strings"
)

func generalTests() table {
	return table{
		"defined":   define("", func(c *call) any { return isDefined(c.value) }).with(seesFailures),
		"undefined": define("", func(c *call) any { return !isDefined(c.value) }).with(seesFailures),

		"none":                ofType("NoneType"),
		"boolean":             ofType("bool"),
		"integer":             ofType("int"),
		"float":               ofType("float"),
		"number":              ofType("bool", "int", "float"),
		"string":              ofType("str"),
		"mapping":             ofType("dict"),
		"sequence":            ofType("str", "list", "tuple", "range", "dict"),
		"iterable":            ofType("str", "list", "tuple", "range", "dict", "loop"),
		"true":                define("", func(c *call) any { return c.value == true }),
		"false":               define("", func(c *call) any { return c.value == false }),
		"sameas":              define("other", sameAs),
		"truthy":              define("convert_bool?", func(c *call) any { return c.truthyWord() }),
		"falsy":               define("convert_bool?", func(c *call) any { return !c.truthyWord() }),
		"lower":               define("", func(c *call) any { return isLower(c.text(c.value)) }),
		"upper":               define("", func(c *call) any { return isUpper(c.text(c.value)) }),
		"abs is_abs":          define("", func(c *call) any { return strings.HasPrefix(c.subject(), "/") }),
		"even":                define("", func(c *call) any { return c.leaves(int64(2), 0) }),
		"odd":                 define("", func(c *call) any { return c.leaves(int64(2), 1) }),
		"divisibleby":         define("num", func(c *call) any { return c.leaves(c.arg("num"), 0) }),
		"eq equalto ==":       define("other /", func(c *call) any { return c.equalsArgument() }).with(needsWhole),
		"ne !=":               define("other /", func(c *call) any { return !c.equalsArgument() }).with(needsWhole),
		"lt lessthan <":       comparison("<"),
		"le <=":               comparison("<="),
		"gt greaterthan >":    comparison(">"),
		"ge >=":               comparison(">="),
		"in":                  comparison("in"),
		"contains":            define("value", func(c *call) any { return c.contains(c.value, c.arg("value")) }),
		"subset issubset":     define("b", func(c *call) any { return c.isSubset(c.value, c.arg("b")) }),
		"superset issuperset": define("b", func(c *call) any { return c.isSubset(c.arg("b"), c.value) }),
		"any":                 define("", func(c *call) any { return slices.ContainsFunc(c.iterate(c.value), truthy) }),
		"all": define("", func(c *call) any {
			return !slices.ContainsFunc(c.iterate(c.value), func(v any) bool { return !truthy(v) })
		}),
		"nan isnan": define("", func(c *call) any {
			f, _ := asFloat(c.value)
			return math.IsNaN(f)
		}),
	}
}

func isDefined(v any) bool {
	if isUndefined(v) {
		return false
	}
	need(v)
	return true
}

func ofType(names ...string) *builtin {
	return define("", func(c *call) any { return slices.Contains(names, typeName(c.value)) })
}

func comparison(op string) *builtin {
	return define("other /", func(c *call) any { return c.holds(op, c.value, c.arg("other")) })
}

func (c *call) equalsArgument() bool {
	c.needDefined(c.arg("other"))
	return c.equal(c.value, c.arg("other"))
}

func sameAs(c *call) any {
	switch other := c.arg("other"); other.(type) {
	case nil, bool:
		return c.value == other
	}
	panic(c.unsupported("anything but true, false and none"))
}

// leaves reports whether dividing the value leaves that remainder.
func (c *call) leaves(divisor any, remainder int64) bool {
	return c.equal(c.binary("%", c.value, divisor), remainder)
}

func (c *call) truthyWord() bool {
	if s, ok := c.value.(string); ok && c.flag("convert_bool") {
		switch strings.ToLower(trimSpace(s)) {
		case "n", "no", "off", "0", "false", "f":
			return false
		}
	}
	return truthy(c.value)
}

func (c *call) isSubset(part, whole any) bool {
	a, b := c.elements(part), c.elements(whole)
	if slices.ContainsFunc(a, isUnhashable) || slices.ContainsFunc(b, isUnhashable) {
		panic(c.failed("a set cannot hold lists or dicts"))
	}
	return len(c.without(a, b)) == 0
}
