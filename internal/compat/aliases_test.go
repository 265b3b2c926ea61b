package compat

import (
	"iter"
	"testing"

	"github.com/etcdspray/etcdspray/inventory"
)

// apidiff does not follow an alias into an internal package, so the released methods of such a type are listed here.
func TestMapKeepsItsMethods(t *testing.T) {
	type released interface {
		Len() int
		Get(key any) (any, bool)
		Set(key, value any)
		Keys() []any
		All() iter.Seq2[any, any]
		MarshalJSON() ([]byte, error)
	}
	if _, ok := any(new(inventory.Map)).(released); !ok {
		t.Error("a released method of inventory.Map is gone, or has another signature")
	}
}
