package inventory

import (
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

// A template that loops over all hosts would cost hosts × hosts if every host ran it. But its result depends on its
// own host only through the variables that it reads there. So those reads are noted, and a host on which they give
// the same answers takes the same result.

// maxVariants bounds the search among the results of a template that differs from host to host.
const maxVariants = 32

// A reading is one thing that a template has read on its own host: a variable or, if leaf is set, a template within it.
type reading struct {
	name    string
	leaf    *tree.Node
	defined bool
	// node is the variable's value if that holds templates, which are readings of their own. Otherwise data is.
	node *tree.Node
	data any
}

// A variant is a template's outcome on every host that has these readings.
type variant struct {
	readings []reading
	outcome
}

type variants struct {
	mu   sync.Mutex
	list []variant
}

func (v *variants) all() []variant {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.list
}

func (v *variants) add(another variant) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.list) < maxVariants {
		v.list = append(v.list, another)
	}
}

func readingOf(v variable, defined bool) reading {
	r := reading{name: v.name, defined: defined, data: v.data}
	if v.node != nil && v.node.Dynamic {
		r.node = v.node
	} else if v.node != nil {
		r.data = v.node.Data
	}
	return r
}

// note records a reading once, however often a loop repeats it.
func (f *frame) note(r reading, err error) {
	switch {
	case err != nil || r.name == "vars": // an error names its host, and vars is the whole host
		f.unshareable = true
	case r.name == "hostvars":
	case !slices.ContainsFunc(f.readings, func(seen reading) bool { return seen.name == r.name && seen.leaf == r.leaf }):
		f.readings = append(f.readings, r)
	}
}

// evalShared evaluates the frame's template, unless another host's result holds here too.
func (f *frame) evalShared(eval func() (any, error)) (any, error) {
	if known, ok := f.variants.Load(f.leaf); ok {
		for _, v := range known.(*variants).all() {
			if !slices.ContainsFunc(v.readings, f.differs) && !f.factChanged(v.err) {
				f.inherit(v.traits)
				return v.data, v.err
			}
		}
	}
	data, err := eval()
	if f.spansHosts && !f.unshareable && !dependsOnCaller(err) {
		known, _ := f.variants.LoadOrStore(f.leaf, &variants{})
		known.(*variants).add(variant{f.readings, outcome{data: data, err: err, traits: f.traits}})
	}
	return data, err
}

// differs repeats a reading on the frame's host. Since readings are repeated in their order and only up to the
// first that differs, nothing is read that the template would not read itself.
func (f *frame) differs(want reading) bool {
	v, defined, err := f.find(f.of.host, want.name, true)
	got := readingOf(v, defined)
	if err == nil && want.leaf != nil {
		got = reading{}
		got.data, err = f.evaluate(v, want.leaf)
	}
	return err != nil || got.defined != want.defined || got.node != want.node || !reflect.DeepEqual(got.data, want.data)
}

// factChanged asks again for a fact that an evaluation has failed on, since Layers.Facts may do better now.
func (f *frame) factChanged(err error) bool {
	failed, onFact := errors.AsType[factError](err)
	if !onFact {
		return false
	}
	_, _, again := f.fact(failed.host, failed.name)
	return again == nil || again.Error() != failed.Error()
}
