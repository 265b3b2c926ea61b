package jinja

import (
	"cmp"
	"fmt"
	"unicode/utf8"
)

// Besides data, Mappings, failures and mutable lists, these exist while a template runs.
type (
	// tuple prints and compares unlike a list, and becomes one in the result.
	tuple []any
	// intRange is the result of range(), which can only be counted, indexed and iterated over.
	intRange []any
	// namespace is the result of namespace().
	namespace struct{ attributes *Dict }
	// function is a global function, or a method with its receiver.
	function struct {
		builtin  *builtin
		receiver any
	}
)

// typeName returns Python's name for the type of v.
func typeName(v any) string {
	switch v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int64:
		return "int"
	case float64:
		return "float"
	case string:
		return "str"
	case []any, *mutableList:
		return "list"
	case tuple:
		return "tuple"
	case intRange:
		return "range"
	case *Dict, Mapping:
		return "dict"
	case *namespace:
		return "namespace"
	case *loop:
		return "loop"
	case *function:
		return "function"
	}
	return fmt.Sprintf("%T", v)
}

func truthy(v any) bool {
	if isBlank(v) {
		return false
	}
	switch v := need(v).(type) {
	case nil:
		return false
	case bool:
		return v
	case int64:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	}
	n, sized := length(v)
	return n > 0 || !sized
}

func length(v any) (int, bool) {
	switch v := v.(type) {
	case string:
		return utf8.RuneCountInString(v), true
	case *Dict:
		return v.Len(), true
	case Mapping:
		return len(v.Names()), true
	}
	items, ok := asSequence(v)
	return len(items), ok
}

// asInt accepts a bool too, as Python does.
func asInt(v any) (int64, bool) {
	switch v := v.(type) {
	case int64:
		return v, true
	case bool:
		if v {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

func asFloat(v any) (float64, bool) {
	if f, ok := v.(float64); ok {
		return f, true
	}
	n, ok := asInt(v)
	return float64(n), ok
}

func asList(v any) ([]any, bool) {
	switch v := v.(type) {
	case []any:
		return v, true
	case *mutableList:
		return v.items, true
	}
	return nil, false
}

// asSequence returns the elements of a list, a tuple or a range.
func asSequence(v any) ([]any, bool) {
	switch v := v.(type) {
	case tuple:
		return v, true
	case intRange:
		return v, true
	}
	return asList(v)
}

func isMapping(v any) bool {
	switch v.(type) {
	case *Dict, Mapping:
		return true
	}
	return false
}

// dict returns a dictionary that is about to be gone through. For a Mapping that means working out every value.
func (e *evaluator) dict(v any) *Dict {
	switch v := need(v).(type) {
	case *Dict:
		e.step(v.Len())
		return cmp.Or(v, NewDict())
	case Mapping:
		d := NewDict()
		for _, name := range e.iterate(v) {
			if value, ok := e.get(v, name); ok {
				d.Set(name, value)
			}
		}
		return d
	}
	panic(failed("expected a dict, not %s", typeName(v)))
}

// iterate returns what a for loop over v would see. The slice must not be changed, and may hold failures.
func (e *evaluator) iterate(v any) []any {
	items, ok := asSequence(need(v))
	switch v := v.(type) {
	case string:
		e.reserve(len(v), itemBytes)
		for _, r := range v {
			items = append(items, string(r))
		}
	case *Dict:
		items = v.Keys()
	case Mapping:
		items = listOf(v.Names())
	case *loop:
		panic(unsupported("iterating over the loop variable"))
	default:
		if !ok {
			panic(failed("cannot iterate over %s", typeName(v)))
		}
	}
	e.step(len(items))
	return items
}

// elements is iterate for callers that need every element.
func (e *evaluator) elements(v any) []any {
	items := e.iterate(v)
	for _, item := range items {
		need(item)
	}
	return items
}

func listOf[T any](items []T) []any {
	return transform(items, func(item T) any { return item })
}

func transform[In, Out any](items []In, f func(In) Out) []Out {
	out := make([]Out, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// where returns the items that keep accepts, in a new slice.
func where(items []any, keep func(any) bool) []any {
	kept := []any{}
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// key returns v if it can be the key of a dict.
func (e *evaluator) key(v any) any {
	switch s := need(v).(type) {
	case string:
		e.read(len(s))
		return v
	case nil, bool, int64, float64:
		return v
	}
	panic(unsupported("a dict key of type %s", typeName(v)))
}
