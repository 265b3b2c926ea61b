package inventory

import (
	"errors"
	"runtime"
)

const (
	usualOpenFacts = 16     // more than facts that build on one another need
	maxStackFrames = 20_000 // far more than any chain of variables within the limits needs
)

// fact asks nothing more once it has met a cycle, which each question would go round again.
func (r *request) fact(host, name string) (any, bool, error) {
	if r.factCycle != nil {
		return nil, false, r.factCycle
	}
	r.openFacts.Add(1)
	defer r.openFacts.Add(-1)
	data, ok, err := r.facts(host, name)
	if err == nil {
		return data, ok, nil
	}
	if _, inCycle := errors.AsType[*cycleError](err); inCycle {
		r.factCycle = factError{err}
	}
	return nil, false, factError{err}
}

// inFactCycle reports whether Layers.Facts keeps calling back into the resolver.
// Each callback starts a new request, so no chain of frames shows such a cycle.
// Many open calls may also be many goroutines: only the stack, which is slow to
// measure, tells the two apart.
func (r *Resolver) inFactCycle() bool {
	return r.openFacts.Load() > usualOpenFacts && runtime.Callers(maxStackFrames, make([]uintptr, 1)) > 0
}
