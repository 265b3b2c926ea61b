package jinja

import (
	"slices"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/syntax"
)

// loop is the loop variable. Like Jinja's, it tests the loop's condition on an item no sooner than it must,
// because the body can change what the condition sees.
type loop struct {
	admitted []any
	pending  []any
	admits   func(item any) bool
	index    int
}

// has reports whether the loop has a round i.
func (l *loop) has(i int) bool {
	for i >= len(l.admitted) && len(l.pending) > 0 {
		item := l.pending[0]
		if l.pending = l.pending[1:]; l.admits(item) {
			l.admitted = append(l.admitted, item)
		}
	}
	return i >= 0 && i < len(l.admitted)
}

func (l *loop) length() int {
	l.has(len(l.admitted) + len(l.pending))
	return len(l.admitted)
}

func (l *loop) neighbour(i int) (any, bool) {
	if !l.has(i) {
		return nil, false
	}
	return l.admitted[i], true
}

func (l *loop) attribute(name string) (any, bool) {
	switch name {
	case "index":
		return int64(l.index + 1), true
	case "index0":
		return int64(l.index), true
	case "revindex":
		return int64(l.length() - l.index), true
	case "revindex0":
		return int64(l.length() - l.index - 1), true
	case "length":
		return int64(l.length()), true
	case "first":
		return l.index == 0, true
	case "last":
		return !l.has(l.index + 1), true
	case "previtem":
		return l.neighbour(l.index - 1)
	case "nextitem":
		return l.neighbour(l.index + 1)
	case "depth":
		return int64(1), true
	case "depth0":
		return int64(0), true
	}
	return nil, false
}

func loopMethods() table {
	return table{
		"cycle": define("*", func(c *call) any {
			if len(c.args) == 0 {
				panic(c.failed("there is nothing to cycle through"))
			}
			return c.args[c.value.(*loop).index%len(c.args)]
		}),
	}.refusing("changed")
}

func (e *evaluator) runLoop(s *syntax.For) {
	source := e.eval(s.Items)
	items := e.iterate(source)
	l := &loop{admitted: items}
	if s.Cond != nil {
		l = &loop{pending: items, admits: e.loopCondition(s)}
	}
	for i := 0; l.has(i); i++ {
		l.index = i
		e.inScope(func() {
			e.bind("loop", l)
			e.assign(s.Target, l.admitted[i])
			e.run(s.Body)
		})
		if changedSince(source, items) {
			panic(unsupported("changing a %s in a loop over it", typeName(source)))
		}
	}
	if !l.has(0) {
		e.inScope(func() { e.run(s.Else) })
	}
}

// loopCondition returns a test that sees the locals from outside the loop, wherever it is called.
func (e *evaluator) loopCondition(s *syntax.For) func(any) bool {
	outer := slices.Clone(e.locals)
	e.step(len(outer))
	return func(item any) bool {
		defer func(locals []binding, scope int) { e.locals, e.scope = locals, scope }(e.locals, e.scope)
		e.locals, e.scope = outer, len(outer)
		e.assign(s.Target, item)
		return truthy(e.eval(s.Cond))
	}
}

func changedSince(source any, items []any) bool {
	switch source := source.(type) {
	case *mutableList:
		return len(source.items) != len(items) || &source.items[0] != &items[0]
	case *Dict:
		return source.Len() != len(items)
	}
	return false
}
