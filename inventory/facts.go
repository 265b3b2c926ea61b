package inventory

import (
	"errors"
	"slices"
)

// A factCall is a call of Layers.Facts that has not returned.
type factCall struct {
	host, name string
	outer      *factCall
}

func (c *factCall) includes(host, name string) bool {
	return c != nil && (c.host == host && c.name == name || c.outer.includes(host, name))
}

// fact asks nothing more once it has met a cycle, which each question would go round again.
func (r *request) fact(host, name string) (any, bool, error) {
	if r.factCycle != nil {
		return nil, false, r.factCycle
	}
	if r.within.includes(host, name) {
		r.factCycle = factError{&cycleError{names: append(slices.Compact([]string{r.asked, name}), r.asked)}, host, name}
		return nil, false, r.factCycle
	}
	data, ok, err := r.facts(&Resolver{r.evaluator, &factCall{host, name, r.within}}, host, name)
	if err == nil {
		return data, ok, nil
	}
	if _, inCycle := errors.AsType[*cycleError](err); inCycle {
		r.factCycle = factError{err, host, name}
	}
	return nil, false, factError{err, host, name}
}
