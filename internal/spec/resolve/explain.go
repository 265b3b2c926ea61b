package resolve

import (
	"slices"

	"github.com/etcdspray/etcdspray/inventory"
)

// Explanation is a variable's value on one host, and where it comes from.
type Explanation struct {
	Value   any
	Defined bool
	Secret  bool
	// Origins holds every definition that reaches the host, the weakest first.
	Origins []*inventory.Definition
	// Winner is nil when a default or a fact decides. It may be a deprecated variable.
	Winner *inventory.Definition
}

// Explain resolves a variable as apply would.
func (s *Source) Explain(host, name string) (Explanation, error) {
	e := Explanation{
		Origins: slices.Clone(s.inv.DefinitionsOf(host, name)),
		Winner:  s.definition(host, name),
	}
	if e.Winner != nil && !slices.Contains(e.Origins, e.Winner) {
		e.Origins = append(e.Origins, e.Winner)
	}
	value, defined, err := s.vars.Lookup(host, name)
	e.Value, e.Defined = value.Data, defined
	// What code derives from a secret, the resolver takes for a plain fact.
	e.Secret = value.Secret || e.Winner != nil && e.Winner.Secret || s.holdsSecret(value.Data)
	return e, err
}
