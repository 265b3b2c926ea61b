package jinja

import "slices"

// export returns v as plain data.
func (e *evaluator) export(v any) any {
	x := exporter{evaluator: e}
	plain, _ := x.value(v)
	return plain
}

// exporter copies only the containers that are not plain already.
type exporter struct {
	*evaluator
	size int
}

func (x *exporter) value(v any) (plain any, changed bool) {
	x.size += itemBytes
	x.read(itemBytes)
	if s, ok := v.(string); ok {
		x.size += len(s)
	}
	x.fit(x.size)
	switch typed := need(v).(type) {
	case []any:
		if items, changed := x.list(typed); changed {
			return items, true
		}
	case tuple, *mutableList:
		items, _ := asSequence(v)
		items, _ = x.list(items)
		return items, true
	case *Dict, Mapping:
		d := x.mapping(x.dict(v))
		return d, d != v
	case intRange:
		panic(unsupported("a range() without | list as a result"))
	case *namespace, *loop, *function:
		panic(unsupported("a %s as a result", typeName(v)))
	}
	return v, false
}

func (x *exporter) list(items []any) (plain []any, copied bool) {
	if items == nil {
		return []any{}, true
	}
	x.enter()
	defer x.leave()
	for i, item := range items {
		if item, changed := x.value(item); changed {
			if !copied {
				items, copied = slices.Clone(items), true
			}
			items[i] = item
		}
	}
	return items, copied
}

func (x *exporter) mapping(d *Dict) *Dict {
	x.enter()
	defer x.leave()
	plain := d
	if d == nil || d.owner != borrowed {
		plain = d.clone()
	}
	for key, value := range d.All() {
		x.value(key)
		if value, changed := x.value(value); changed {
			if plain == d {
				plain = d.clone()
			}
			plain.Set(key, value)
		}
	}
	return plain
}
