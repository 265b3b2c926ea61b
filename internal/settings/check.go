package settings

import (
	"errors"
	"slices"

	"github.com/etcdspray/etcdspray/inventory"
)

// Check lists all that Target would refuse for a host. It reads no password, and skips
// a value that takes a vault or a lookup, so that it needs nothing but the inventory.
func (s *Settings) Check(inv *inventory.Inventory, vars *inventory.Resolver, host string) []*inventory.Error {
	r := &hostReader{Settings: s, inv: inv, vars: vars, host: host, checking: true}
	r.target()
	var problems []*inventory.Error
	for _, err := range r.errs {
		if placed, ok := errors.AsType[*inventory.Error](err); ok {
			problems = append(problems, placed)
		}
	}
	return problems
}

// needsVaultOrLookup reports whether a variable needs a vault password, a lookup or another host,
// itself or through another variable.
func (r *hostReader) needsVaultOrLookup(name string, seen map[string]bool) bool {
	definitions := r.inv.DefinitionsOf(r.host, name)
	if len(definitions) == 0 || seen[name] {
		return false
	}
	seen[name] = true
	winner := definitions[len(definitions)-1]
	if _, literal := winner.Literal(); literal {
		return false
	}
	return winner.Secret || slices.ContainsFunc(winner.Words(), func(word string) bool {
		return slices.Contains([]string{"lookup", "query", "q", "hostvars"}, word) || r.needsVaultOrLookup(word, seen)
	})
}
