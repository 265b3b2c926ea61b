package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"
)

// holds applies a comparison operator.
func (e *evaluator) holds(op string, a, b any) bool {
	switch op {
	case "==":
		return e.equal(a, b)
	case "!=":
		return !e.equal(a, b)
	case "in":
		return e.contains(b, a)
	case "not in":
		return !e.contains(b, a)
	}
	return satisfies(op, e.compare(a, b))
}

// satisfies reports whether the result of a three-way comparison meets op.
func satisfies(op string, order int) bool {
	switch op {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "!=":
		return order != 0
	}
	return order == 0
}

func (e *evaluator) equal(a, b any) bool {
	e.read(itemBytes)
	need(a)
	need(b)
	if x, ok := a.(string); ok {
		y, ok := b.(string)
		e.read(min(len(x), len(y)))
		return ok && x == y
	}
	if order, ok := compareNumbers(a, b); ok {
		return order == 0
	}
	if typeName(a) != typeName(b) {
		return false
	}
	e.enter()
	defer e.leave()
	if x, ok := asSequence(a); ok {
		y, _ := asSequence(b)
		return slices.EqualFunc(x, y, e.equal)
	}
	if isMapping(a) {
		return e.equalDicts(e.dict(a), e.dict(b))
	}
	if a != nil {
		panic(unsupported("comparing values of type %s", typeName(a)))
	}
	return true
}

func (e *evaluator) equalDicts(a, b *Dict) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, x := range a.All() {
		if y, ok := e.get(b, key); !ok || !e.equal(x, y) {
			return false
		}
	}
	return true
}

// compare orders two numbers, two strings or two sequences of one type.
func (e *evaluator) compare(a, b any) int {
	e.step(1)
	if order, ok := compareNumbers(need(a), need(b)); ok {
		return order
	}
	if typeName(a) == typeName(b) {
		switch x := a.(type) {
		case string:
			e.read(min(len(x), len(b.(string))))
			return strings.Compare(x, b.(string))
		case []any, *mutableList, tuple:
			return e.compareSequences(a, b)
		}
	}
	panic(failed("cannot order %s and %s", typeName(a), typeName(b)))
}

func (e *evaluator) compareSequences(a, b any) int {
	x, _ := asSequence(a)
	y, _ := asSequence(b)
	e.enter()
	defer e.leave()
	return slices.CompareFunc(x, y, func(a, b any) int {
		if e.equal(a, b) {
			return 0
		}
		return e.compare(a, b)
	})
}

func compareNumbers(a, b any) (order int, ok bool) {
	m, mInt := asInt(a)
	n, nInt := asInt(b)
	x, xNumber := asFloat(a)
	y, yNumber := asFloat(b)
	switch {
	case !xNumber || !yNumber:
		return 0, false
	case mInt && nInt:
		return cmp.Compare(m, n), true
	case math.IsNaN(x) || math.IsNaN(y):
		panic(unsupported("comparing NaN"))
	case mInt:
		return new(big.Float).SetInt64(m).Cmp(big.NewFloat(y)), true
	case nInt:
		return big.NewFloat(x).Cmp(new(big.Float).SetInt64(n)), true
	}
	return cmp.Compare(x, y), true
}

func (e *evaluator) contains(container, item any) bool {
	switch text := need(container).(type) {
	case string:
		part, ok := item.(string)
		if !ok {
			panic(failed("only a string can be in a string, not %s", typeName(need(item))))
		}
		e.read(len(text))
		return strings.Contains(text, part)
	case *Dict, Mapping:
		_, ok := e.get(container, e.key(item))
		return ok
	}
	items, ok := asSequence(container)
	if !ok {
		items = e.iterate(container)
	}
	return e.indexOf(items, item) >= 0
}

func (e *evaluator) indexOf(items []any, item any) int {
	return slices.IndexFunc(items, func(other any) bool { return e.equal(other, item) })
}
