package jinja

import (
	"math"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/syntax"
)

// Limits on one template and on one evaluation of it.
const (
	MaxSourceBytes = 1 << 20           // the template itself
	MaxNesting     = syntax.MaxNesting // its statements, brackets and chains, and the data it walks through
	MaxSteps       = 2_000_000         // expressions evaluated, loop rounds and elements visited
	MaxValueBytes  = 16 << 20          // the result, and any one string or list on the way to it
	MaxWorkBytes   = 256 << 20         // all strings and lists read or built
)

// itemBytes is what one element of a list counts as.
const itemBytes = 16

// budget is what is left of the limits.
type budget struct {
	steps, work, levels int
	valueBytes          int
}

func newBudget() budget { return budget{MaxSteps, MaxWorkBytes, MaxNesting, MaxValueBytes} }

// unlimited returns an evaluator for formatting data that did not come from a template.
func unlimited() *evaluator {
	return &evaluator{budget: budget{math.MaxInt, math.MaxInt, math.MaxInt, math.MaxInt}}
}

func exceeded(what string, limit int, unit string) *failure {
	return failed("the template %s the limit of %d %s", what, limit, unit).asFatal()
}

func (b *budget) step(n int) {
	if b.steps -= n; b.steps < 0 {
		panic(exceeded("runs longer than", MaxSteps, "steps"))
	}
}

// read accounts for going through n bytes.
func (b *budget) read(n int) {
	if n > b.work {
		panic(exceeded("handles more data than", MaxWorkBytes>>20, "MiB"))
	}
	b.work -= n
}

// fit refuses a value of n bytes if it is too large.
func (b *budget) fit(n int) {
	if n > b.valueBytes {
		panic(exceeded("builds a value larger than", MaxValueBytes>>20, "MiB"))
	}
}

// reserve accounts for a value of count pieces of size bytes, before it is built.
func (b *budget) reserve(count, size int) {
	total := saturatingProduct(count, size)
	b.fit(total)
	b.read(total)
}

func saturatingProduct(a, b int) int {
	if a <= 0 || b <= 0 {
		return 0
	}
	if a > math.MaxInt/b {
		return math.MaxInt
	}
	return a * b
}

// enter goes one level into nested data, which may hold itself. Callers defer leave.
func (b *budget) enter() {
	if b.levels--; b.levels < 0 {
		panic(exceeded("meets data nested deeper than", MaxNesting, "levels"))
	}
}

func (b *budget) leave() { b.levels++ }
