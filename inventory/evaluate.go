package inventory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

const (
	maxChain = 100 // variables that refer to one another in a row
	// maxRetries bounds failures that are not remembered, which could otherwise
	// be met along exponentially many paths.
	maxRetries = 1000
)

// A request is one call of Lookup or Eval.
type request struct {
	*Resolver
	asked       string // the name or the template
	retries     int
	lastFailure error
	factCycle   error
}

// A variable is a host's variable, found but not evaluated.
type variable struct {
	host, name string
	definition *Definition
	node       *tree.Node // nil if data is final
	data       any
	// own says that a template named it directly, and not through hostvars.
	own bool
}

// A frame evaluates one template or vault, for the frame that needs its value.
// It is the jinja.Env of that template.
type frame struct {
	*request
	caller *frame
	depth  int
	of     variable
	leaf   *tree.Node
	traits

	readings []reading
	// unshareable says that the readings do not tell all that the result depends on.
	unshareable bool
}

// traits pass from a value to everything that is made from it.
type traits struct {
	secret, omits bool
	// spansHosts marks what is made from groups or hostvars, and so may grow with the inventory.
	spansHosts bool
}

func (t *traits) inherit(from traits) {
	t.secret = t.secret || from.secret
	t.omits = t.omits || from.omits
	t.spansHosts = t.spansHosts || from.spansHosts
}

type leafKey struct {
	host string
	leaf *tree.Node
}

type outcome struct {
	data any
	err  error
	traits
}

// complete returns v as plain data, or false if it is to be omitted.
func (f *frame) complete(v variable) (data any, ok bool, err error) {
	if _, isLazy := v.data.(jinja.Mapping); isLazy { // hostvars, which only a template can turn into data
		v.node = tree.Of("{{ " + v.name + " }}")
	}
	if data = v.data; v.node != nil {
		data, err = v.node.Resolve(func(leaf *tree.Node) (any, error) { return f.evaluate(v, leaf) })
	}
	if err != nil || !f.omits {
		return data, true, err
	}
	data, ok = dropOmitted(data)
	return data, ok, nil
}

// evaluate returns the value of leaf, a template or a vault within v.
func (f *frame) evaluate(v variable, leaf *tree.Node) (any, error) {
	key := leafKey{v.host, leaf}
	if leaf.Kind == tree.Vault {
		key.host = "" // the same for every host, and slow to decrypt
	}
	stored, ok := f.results.Load(key)
	if !ok {
		if f.retries > maxRetries {
			return nil, f.lastFailure
		}
		callee := &frame{request: f.request, caller: f, depth: f.depth + 1, of: v, leaf: leaf}
		data, err := callee.run()
		if err = callee.withPosition(v, err); isUncacheable(err) {
			f.retries++
			f.lastFailure = err
			return nil, err
		}
		stored, _ = f.results.LoadOrStore(key, outcome{data: data, err: err, traits: callee.traits})
	}
	result := stored.(outcome)
	f.inherit(result.traits)
	return result.data, result.err
}

func (f *frame) run() (any, error) {
	if f.leaf.Kind == tree.Vault {
		f.secret = true
		plain, err := f.inv.reader.keyring.Decrypt(f.leaf.Text)
		return string(plain), err
	}
	if err := f.checkChain(); err != nil {
		return nil, err
	}
	template, err := f.leaf.Template()
	if err != nil {
		return nil, f.redact(err)
	}
	data, err := f.evalShared(func() (any, error) { return template.Eval(f) })
	if s, ok := data.(string); ok && f.omits && s != omitted {
		data = strings.ReplaceAll(s, omitted, "")
	}
	return data, f.redact(err)
}

func (f *frame) checkChain() error {
	for first := f.caller; first.leaf != nil; first = first.caller {
		if first.leaf == f.leaf && first.of.host == f.of.host {
			return &cycleError{names: f.chainFrom(first)}
		}
	}
	if f.depth > maxChain {
		return errLongChain
	}
	return nil
}

func (f *frame) chainFrom(first *frame) []string {
	var names []string
	for at := f; at != first.caller; at = at.caller {
		if at.of.host == f.of.host {
			names = append(names, at.of.name)
		} else {
			names = append(names, fmt.Sprintf("hostvars[%q].%s", at.of.host, at.of.name))
		}
	}
	slices.Reverse(names)
	return names
}
