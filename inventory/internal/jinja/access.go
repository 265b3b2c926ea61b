package jinja

import "slices"

// attribute returns object.name: an attribute such as a method, or else an item.
func (e *evaluator) attribute(object any, name string) (any, bool) {
	if v, ok := e.ownAttribute(object, name); ok {
		return v, true
	}
	return e.get(object, name)
}

// item returns object[key]: an item, or else an attribute.
func (e *evaluator) item(object, key any) (any, bool) {
	if v, ok := e.get(object, key); ok {
		return v, true
	}
	if name, ok := key.(string); ok {
		return e.ownAttribute(object, name)
	}
	return nil, false
}

func (e *evaluator) ownAttribute(object any, name string) (any, bool) {
	if method := e.library.methodsOf(object)[name]; method != nil {
		return method.bind(object), true
	}
	switch object := object.(type) {
	case *namespace:
		return object.attributes.Get(name)
	case *loop:
		return object.attribute(name)
	}
	return nil, false
}

// get returns an element of a dictionary, a sequence or a string. Any element of a failure is that failure.
func (e *evaluator) get(object, key any) (any, bool) {
	if _, ok := object.(*failure); ok {
		return object, true
	}
	switch name := need(key).(type) {
	case string:
		e.read(len(name))
	case nil, bool, int64, float64:
	default:
		return nil, false
	}
	switch object := object.(type) {
	case *Dict:
		return object.Get(key)
	case Mapping:
		return lookUp(object, key)
	case string:
		e.read(len(object))
		r, ok := at([]rune(object), key)
		return string(r), ok
	}
	items, _ := asSequence(object)
	return at(items, key)
}

func lookUp(m Mapping, key any) (any, bool) {
	name, ok := key.(string)
	if !ok {
		return nil, false
	}
	value, ok, err := m.Lookup(name)
	if err != nil {
		return Deferred(err), true
	}
	return value, ok
}

// at indexes items, from the end if the index is negative.
func at[T any](items []T, index any) (item T, ok bool) {
	i, ok := asInt(index)
	if i < 0 {
		i += int64(len(items))
	}
	if !ok || i < 0 || i >= int64(len(items)) {
		return item, false
	}
	return items[i], true
}

func (e *evaluator) slice(object, start, stop, step any) any {
	switch object := object.(type) {
	case *failure:
		return object
	case string:
		e.read(len(object))
		return string(sliceOf([]rune(object), start, stop, step))
	}
	items, ok := asSequence(object)
	if !ok {
		panic(failed("cannot slice %s", typeName(object)))
	}
	items = sliceOf(items, start, stop, step)
	e.reserve(len(items), itemBytes)
	return like(object, items)
}

// like returns items as the same kind of sequence as model.
func like(model any, items []any) any {
	switch model.(type) {
	case tuple:
		return tuple(items)
	case intRange:
		return intRange(items)
	}
	return items
}

func sliceOf[T any](items []T, start, stop, step any) []T {
	n := int64(len(items))
	stride := max(-n-1, min(sliceIndex(step, 1), n+1))
	if stride == 0 {
		panic(failed("the step of a slice cannot be zero"))
	}
	first, last := int64(0), n
	if stride < 0 {
		first, last = n-1, -1
	}
	bound := func(v any, otherwise int64) int64 {
		i := sliceIndex(v, otherwise)
		if v != nil && i < 0 {
			i += n
		}
		return max(min(first, last), min(i, max(first, last)))
	}
	from, to := bound(start, first), bound(stop, last)
	if stride == 1 {
		return slices.Clone(items[from:max(from, to)])
	}
	var out []T
	for i := from; stride > 0 && i < to || stride < 0 && i > to; i += stride {
		out = append(out, items[i])
	}
	return out
}

func sliceIndex(v any, otherwise int64) int64 {
	if v == nil {
		return otherwise
	}
	i, ok := asInt(need(v))
	if !ok {
		panic(failed("the bounds of a slice must be integers, not %s", typeName(v)))
	}
	return i
}
