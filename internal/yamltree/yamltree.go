// Package yamltree reads and edits YAML that others have written, and keeps what it does not know.
package yamltree

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Child follows keys down from a mapping. It gives nil where the way ends.
func Child(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		i := keyIndex(n, key)
		if i < 0 {
			return nil
		}
		n = n.Content[i+1]
	}
	return n
}

func keyIndex(n *yaml.Node, key string) int {
	for i := 0; n != nil && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// Items is nil for anything but a sequence.
func Items(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

// Text is empty for nil.
func Text(n *yaml.Node) string {
	if n == nil {
		return ""
	}
	return n.Value
}

// Texts lists the values of a sequence.
func Texts(n *yaml.Node) []string {
	var all []string
	for _, item := range Items(n) {
		all = append(all, item.Value)
	}
	return all
}

// Scalar is text, whatever it looks like.
func Scalar(value string) *yaml.Node {
	n := &yaml.Node{}
	// Encoding quotes what kubeadm's older YAML would read as a number or a boolean.
	_ = n.Encode(value)
	return n
}

// Editor changes a YAML tree, and knows whether it has.
type Editor struct{ Changed bool }

// Put sets a key, and returns the value.
func (e *Editor) Put(parent *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	e.Changed = true
	parent.Style = 0
	if i := keyIndex(parent, key); i >= 0 {
		parent.Content[i+1] = value
	} else {
		parent.Content = append(parent.Content, Scalar(key), value)
	}
	return value
}

// Branch gives the mapping or sequence under a key, and makes it if need be.
func (e *Editor) Branch(parent *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	if n := Child(parent, key); n != nil && n.Kind == kind {
		return n
	}
	return e.Put(parent, key, &yaml.Node{Kind: kind})
}

// Set sets a key to text, unless it has it.
func (e *Editor) Set(parent *yaml.Node, key, value string) {
	if Text(Child(parent, key)) != value {
		e.Put(parent, key, Scalar(value))
	}
}

// SetList is Set for a list.
func (e *Editor) SetList(parent *yaml.Node, key string, values []string) {
	if slices.Equal(Texts(Child(parent, key)), values) {
		return
	}
	list := e.Put(parent, key, &yaml.Node{Kind: yaml.SequenceNode})
	for _, value := range values {
		list.Content = append(list.Content, Scalar(value))
	}
}

// Drop removes a key, if it is there.
func (e *Editor) Drop(parent *yaml.Node, key string) {
	if i := keyIndex(parent, key); i >= 0 {
		e.Changed = true
		parent.Content = slices.Delete(parent.Content, i, i+2)
	}
}

// Documents gives the roots of a file's documents, up to the first that cannot be read.
func Documents(content []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, err
		}
		for _, root := range document.Content {
			if root.Kind == yaml.MappingNode {
				roots = append(roots, root)
			}
		}
	}
}

// Encode writes documents as kubeadm and kubectl indent them.
func Encode(documents ...*yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}
