package jinja

import (
	"cmp"
	"slices"
	"strings"
)

func setFilters() table {
	return table{
		"unique": define("case_sensitive? attribute?", unique),
		"union": setOperation(func(_ *call, a, b []any) []any {
			return slices.Concat(a, b)
		}),
		"intersect": setOperation(func(c *call, a, b []any) []any {
			return c.without(a, c.without(a, b))
		}),
		"difference": setOperation((*call).without),
		"symmetric_difference": setOperation(func(c *call, a, b []any) []any {
			return append(c.without(a, b), c.without(b, a)...)
		}),
	}
}

// setOperation defines a filter whose order Ansible leaves to Python's sets, where that of strings
// changes from run to run. Ours is the order of first appearance, but ascending for integers.
func setOperation(operation func(c *call, a, b []any) []any) *builtin {
	return define("b", func(c *call) any {
		a, b := c.elements(c.value), c.elements(c.arg("b"))
		result := c.distinct(operation(c, a, b), need)
		if !slices.ContainsFunc(slices.Concat(a, b), func(v any) bool { return typeName(v) != "int" }) {
			slices.SortFunc(result, func(a, b any) int { return cmp.Compare(a.(int64), b.(int64)) })
		}
		return result
	})
}

func unique(c *call) any {
	items := c.elements(c.value)
	keys := transform(items, c.sortKey(c.arg("attribute")))
	if !slices.ContainsFunc(keys, isUnhashable) {
		return c.distinct(items, c.sortKey(c.arg("attribute")))
	}
	// Jinja's filter fails on these, and Ansible falls back to one that has no options.
	if c.arg("case_sensitive") == false || c.flag("attribute") {
		panic(c.failed("case_sensitive and attribute do not work with lists and dicts"))
	}
	return c.distinct(items, need)
}

func isUnhashable(v any) bool {
	if items, ok := v.(tuple); ok {
		return slices.ContainsFunc(items, isContainer)
	}
	return isContainer(v)
}

func isContainer(v any) bool {
	_, isList := asList(v)
	return isList || isMapping(v)
}

func (e *evaluator) distinct(items []any, key func(any) any) []any {
	seen := make(map[any]bool, len(items))
	return where(items, func(item any) bool {
		id := e.identity(key(item))
		repeated := seen[id]
		seen[id] = true
		return !repeated
	})
}

// without returns the items that are not in unwanted.
func (e *evaluator) without(items, unwanted []any) []any {
	drop := make(map[any]bool, len(unwanted))
	for _, item := range unwanted {
		drop[e.identity(item)] = true
	}
	return where(items, func(item any) bool { return !drop[e.identity(item)] })
}

// identity returns a comparable value that two values share if and only if they are equal.
func (e *evaluator) identity(v any) any {
	e.step(1)
	if _, ok := asSequence(v); !ok && !isMapping(v) {
		return canonicalKey(e.key(v))
	}
	return listKey(e.fingerprint(v))
}

func (e *evaluator) fingerprint(v any) string {
	e.enter()
	defer e.leave()
	var parts []string
	if isMapping(v) {
		parts = transform(e.pairs(v), e.fingerprint)
		slices.SortFunc(parts, strings.Compare)
	} else if _, ok := asSequence(v); ok {
		parts = transform(e.iterate(v), e.fingerprint)
	} else {
		return e.repr(canonicalKey(v))
	}
	return typeName(v) + "(" + e.join(parts, ",") + ")"
}
