package jinja

import (
	"iter"
	"maps"
	"slices"
)

// Dict is a dictionary that keeps its keys in the order they were added. As in Python, 1, 1.0 and true
// are the same key. The zero Dict is empty, and a nil *Dict can be read.
//
// It is inventory.Map, so its exported methods are released API.
type Dict struct {
	entries []entry
	index   map[any]int // nil while searching entries is faster
	owner   ownership
}

type entry struct{ key, value any }

const indexedFrom = 9

// NewDict returns an empty Dict.
func NewDict() *Dict { return &Dict{} }

// Len returns the number of keys.
func (d *Dict) Len() int {
	if d == nil {
		return 0
	}
	return len(d.entries)
}

// Get returns the value of key.
func (d *Dict) Get(key any) (any, bool) {
	if i := d.find(key); i >= 0 {
		return d.entries[i].value, true
	}
	return nil, false
}

// Set gives key a value. A key that exists keeps its place.
func (d *Dict) Set(key, value any) {
	if i := d.find(key); i >= 0 {
		d.entries[i].value = value
		return
	}
	d.entries = append(d.entries, entry{key, value})
	if d.index == nil {
		d.reindex()
	} else {
		d.index[canonicalKey(key)] = len(d.entries) - 1
	}
}

func (d *Dict) remove(key any) {
	if i := d.find(key); i >= 0 {
		d.entries = slices.Delete(d.entries, i, i+1)
		d.reindex()
	}
}

// clone returns a shallow copy.
func (d *Dict) clone() *Dict {
	if d == nil {
		return NewDict()
	}
	return &Dict{entries: slices.Clone(d.entries), index: maps.Clone(d.index)}
}

// Keys returns the keys in order, in a new slice.
func (d *Dict) Keys() []any {
	keys := make([]any, d.Len())
	for i := range keys {
		keys[i] = d.entries[i].key
	}
	return keys
}

// All iterates over the keys and values in order.
func (d *Dict) All() iter.Seq2[any, any] {
	return func(yield func(any, any) bool) {
		for i := 0; i < d.Len() && yield(d.entries[i].key, d.entries[i].value); {
			i++
		}
	}
}

// MarshalJSON writes the keys in order. Infinity and NaN, which JSON lacks, become strings.
func (d *Dict) MarshalJSON() (text []byte, err error) {
	defer func() {
		if f := recovered(recover()); f != nil {
			err = f.err
		}
	}()
	w := jsonWriter{evaluator: unlimited(), comma: ",", colon: ":", quoteNonFinite: true}
	w.value(d, 0)
	return []byte(w.out.String()), nil
}

func (d *Dict) values() []any {
	return transform(d.entries, func(e entry) any { return e.value })
}

func (d *Dict) find(key any) int {
	if d == nil {
		return -1
	}
	key = canonicalKey(key)
	if d.index == nil {
		return slices.IndexFunc(d.entries, func(e entry) bool { return canonicalKey(e.key) == key })
	}
	if i, ok := d.index[key]; ok {
		return i
	}
	return -1
}

func (d *Dict) reindex() {
	if d.index = nil; len(d.entries) < indexedFrom {
		return
	}
	d.index = make(map[any]int, cap(d.entries))
	for i, e := range d.entries {
		d.index[canonicalKey(e.key)] = i
	}
}

// listKey stands for a list, which Go cannot compare.
type listKey string

// canonicalKey returns one comparable value for all keys that are equal in Python.
func canonicalKey(key any) any {
	switch k := key.(type) {
	case bool:
		n, _ := asInt(k)
		return n
	case float64:
		if k >= -(1<<63) && k < 1<<63 && float64(int64(k)) == k {
			return int64(k)
		}
	case []any:
		return listKey(Text(k))
	}
	return key
}

func dictOf(entries ...entry) *Dict {
	d := NewDict()
	for _, e := range entries {
		d.Set(e.key, e.value)
	}
	return d
}
