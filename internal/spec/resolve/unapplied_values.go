package resolve

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec/resolve/internal/kubespray"
	"github.com/etcdspray/etcdspray/inventory"
)

// quietValues reads variables as Kubespray would, but opens no vault and runs no lookup:
// a variable that is not applied must not ask for a password, run a command or write a file.
type quietValues struct {
	resolver *inventory.Resolver
	inv      *inventory.Inventory
	// unsafe holds the names with a definition that may take a vault or a lookup, however indirectly.
	unsafe map[string]bool
	// defaults has Kubespray's literal defaults, as far as they have been needed.
	defaults map[string]any
}

// unsafeWords run a lookup, or read a variable whose name the template need not spell out.
var unsafeWords = []string{"lookup", "query", "q", "hostvars", "vars"}

func newQuietValues(s *Source) *quietValues {
	q := &quietValues{inv: s.inv, unsafe: map[string]bool{}, defaults: map[string]any{}}
	usedBy := map[string][]string{}
	pending := slices.Clone(unsafeWords)
	for _, def := range s.inv.Definitions() {
		if _, isLiteral := def.Literal(); isLiteral {
			continue
		}
		if def.Secret {
			pending = append(pending, def.Name)
		}
		for _, word := range def.Words() {
			usedBy[word] = append(usedBy[word], def.Name)
		}
	}
	for i := 0; i < len(pending); i++ {
		if name := pending[i]; !q.unsafe[name] {
			q.unsafe[name] = true
			pending = append(pending, usedBy[name]...)
		}
	}
	defaults := map[string]any{}
	for word := range usedBy {
		if value := kubespray.Default(word); value != nil {
			defaults[word] = value
		}
	}
	q.resolver = s.inv.Resolver(inventory.Layers{Defaults: defaults, Facts: s.appliedValue})
	return q
}

// appliedValue gives a variable of the table the value that the run has for it.
func (s *Source) appliedValue(_ *inventory.Resolver, host, name string) (any, bool, error) {
	if _, applied := variables()[name]; !applied {
		return nil, false, nil
	}
	value, ok, err := s.vars.Lookup(host, name)
	return value.Data, ok, err
}

// get gives nil for a variable that is unset and has no literal default.
func (q *quietValues) get(host, name string) (data any, isKnown bool) {
	defs := q.inv.DefinitionsOf(host, name)
	if len(defs) > 0 {
		if literal, ok := defs[len(defs)-1].Literal(); ok {
			return literal, true
		}
		if q.unsafe[name] {
			return nil, false
		}
	}
	if _, applied := variables()[name]; applied || len(defs) > 0 {
		if value, ok, err := q.resolver.Lookup(host, name); ok || err != nil {
			return value.Data, err == nil
		}
	}
	data, seen := q.defaults[name]
	if !seen {
		data = kubespray.Default(name)
		q.defaults[name] = data
	}
	return data, true
}
