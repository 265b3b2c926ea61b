package yamltree

import (
	"bytes"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Equal reports whether two trees hold the same data, however each is spelled.
func Equal(a, b *yaml.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	var x, y any
	return a.Decode(&x) == nil && b.Decode(&y) == nil && reflect.DeepEqual(x, y)
}

// Same is Equal for the content of two files. Text that is not a YAML mapping must be the same byte for byte.
func Same(a, b []byte) bool {
	x, errA := Documents(a)
	y, errB := Documents(b)
	return bytes.Equal(a, b) || errA == nil && errB == nil && len(x) > 0 && slices.EqualFunc(x, y, Equal)
}

// ByKind gives a file's documents by their kind, as far as they can be read.
func ByKind(content []byte) map[string]*yaml.Node {
	documents := map[string]*yaml.Node{}
	roots, _ := Documents(content)
	for _, root := range roots {
		documents[Text(Child(root, "kind"))] = root
	}
	return documents
}

// Of is the tree of a value that can be encoded.
func Of[T any](value T) *yaml.Node {
	n := &yaml.Node{}
	_ = n.Encode(value)
	return n
}
