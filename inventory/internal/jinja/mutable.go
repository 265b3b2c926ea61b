package jinja

import (
	"slices"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/syntax"
)

// Lists and dicts are values that nothing changes, except in a template that calls a method such as append.
// There, each becomes the template's own copy as soon as an expression yields it.

type ownership uint8

const (
	borrowed ownership = iota // must not be changed
	literal                   // written in the template; Ansible hands a copy of it to filters and methods
	owned                     // from a variable or a call; passed by reference
)

type mutableList struct {
	items []any
	owner ownership
}

func isMutator(method string) bool {
	switch method {
	case "append", "clear", "extend", "insert", "pop", "popitem", "remove", "reverse", "setdefault", "sort", "update":
		return true
	}
	return false
}

// refuseLostChange stops a template whose call of a method such as append failed. In {% set _ = list.append(x) %}
// nothing needs the result, so it would go on without a change that Ansible may have made.
func refuseLostChange(x *syntax.Call, result any) {
	method, isMethod := x.Func.(*syntax.Attr)
	if f, ok := result.(*failure); ok && isMethod && isMutator(method.Name) && !isUndefined(f) {
		panic(failed("%w; %w", f.err, unsupportedError{"going on after " + method.Name + "() has failed"}))
	}
}

// own returns v with every borrowed container in it replaced by a copy that can be changed.
func (e *evaluator) own(v any, owner ownership) any {
	if !e.template.mutates {
		return v
	}
	return e.rebuild(v, borrowed, owner)
}

// pass returns v as a filter or method receives it.
func (e *evaluator) pass(v any) any {
	if !e.template.mutates {
		return v
	}
	return e.rebuild(v, literal, owned)
}

// rebuild copies the containers in v that have the ownership from.
func (e *evaluator) rebuild(v any, from, to ownership) any {
	e.step(1)
	e.enter()
	defer e.leave()
	inner := func(item any) any { return e.rebuild(item, from, to) }
	switch v := v.(type) {
	case []any:
		return &mutableList{transform(v, inner), to}
	case tuple:
		return tuple(transform(v, inner))
	case *mutableList:
		if v.owner == from {
			return &mutableList{transform(v.items, inner), to}
		}
	case *Dict:
		if v == nil || v.owner == from {
			d := &Dict{owner: to}
			for key, value := range v.All() {
				d.Set(key, inner(value))
			}
			return d
		}
	}
	return v
}

func (c *call) mutableList() *mutableList {
	l, ok := c.value.(*mutableList)
	if !ok {
		panic(c.unsupported("an indirect call").asFatal())
	}
	return l
}

// reorder returns the receiver with elements of its own, as a loop may be going through the old ones.
func (c *call) reorder() *mutableList {
	l := c.mutableList()
	c.reserve(len(l.items), itemBytes)
	l.items = slices.Clone(l.items)
	return l
}

func (c *call) mutableDict() *Dict {
	d, ok := c.value.(*Dict)
	if !ok || d == nil || d.owner == borrowed {
		panic(c.unsupported("changing hostvars, or an indirect call,").asFatal())
	}
	return d
}
