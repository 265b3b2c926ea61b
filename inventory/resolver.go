package inventory

import (
	"sync"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

// Layers are the variables that a playbook would add to the inventory's.
type Layers struct {
	// Defaults are role defaults, below everything else. Their strings may be
	// templates. As in Ansible, the inventory's templates do not find them
	// through hostvars.
	Defaults map[string]any
	// Facts gives gathered facts and those of set_fact: above the inventory,
	// below -e. It is called with no lock held, and may ask vars for other
	// names; only through vars is a fact that needs itself an error, and no
	// endless loop. Its errors stay reachable with errors.Is and errors.As.
	Facts func(vars *Resolver, host, name string) (value any, ok bool, err error)
}

// A Value is a variable with its templates evaluated.
type Value struct {
	Data any
	// Definition is the winner, or nil if the value is a default, a fact or one
	// of Ansible's own variables.
	Definition *Definition
	// Secret says that the value is vaulted or comes from a password lookup,
	// itself or through anything that it refers to.
	Secret bool
}

// A Resolver evaluates each template when it is first needed for a host, and
// remembers the result. It is safe for concurrent use.
type Resolver struct {
	*evaluator
	// within is the call of Layers.Facts that this Resolver was made for, or nil.
	within *factCall
}

// An evaluator is what a Resolver shares with those that it hands to Layers.Facts.
type evaluator struct {
	inv      *Inventory
	defaults map[string]*tree.Node
	facts    func(vars *Resolver, host, name string) (any, bool, error)

	groups   func() *Map
	results  sync.Map // leafKey to outcome
	variants sync.Map // a template's *tree.Node to *variants
	parsed   sync.Map // Eval's templates to *tree.Node
}

// Resolver returns a resolver for the inventory's variables and the given layers.
func (inv *Inventory) Resolver(layers Layers) *Resolver {
	e := &evaluator{inv: inv, facts: layers.Facts, defaults: make(map[string]*tree.Node, len(layers.Defaults))}
	for name, data := range layers.Defaults {
		e.defaults[name] = tree.Of(data)
	}
	e.groups = sync.OnceValue(inv.groupsVariable)
	return &Resolver{evaluator: e}
}

// Lookup returns a host's variable. It reports false if nothing defines it, or
// if its value is omit. An undefined variable inside it is an *Error.
func (r *Resolver) Lookup(host, name string) (Value, bool, error) {
	root, err := r.begin(host, name)
	if err != nil {
		return Value{}, false, err
	}
	v, ok, err := root.find(host, name, true)
	if err != nil || !ok {
		return Value{}, false, root.withPosition(v, err)
	}
	data, ok, err := root.complete(v)
	if err != nil || !ok {
		return Value{}, false, err
	}
	return Value{Data: data, Definition: v.definition, Secret: root.secret}, true, nil
}

// Eval evaluates a template with a host's variables.
func (r *Resolver) Eval(host, template string) (any, error) {
	root, err := r.begin(host, template)
	if err != nil {
		return nil, err
	}
	node, ok := r.parsed.Load(template)
	if !ok {
		node, _ = r.parsed.LoadOrStore(template, tree.Of(template))
	}
	data, _, err := root.complete(variable{host: host, node: node.(*tree.Node)})
	return data, err
}

func (r *Resolver) begin(host, asked string) (*frame, error) {
	if _, ok := r.inv.layers[host]; !ok {
		return nil, errorAt(Position{}, "the inventory has no host %q", host)
	}
	return &frame{request: &request{Resolver: r, asked: asked}}, r.inv.err
}

// groupsVariable returns the value of "groups".
func (inv *Inventory) groupsVariable() *Map {
	groups := jinja.NewDict()
	for _, name := range inv.groupOrder {
		groups.Set(name, listOf(inv.members[name]()))
	}
	return groups
}

func listOf(names []string) []any {
	list := make([]any, len(names))
	for i, name := range names {
		list[i] = name
	}
	return list
}
