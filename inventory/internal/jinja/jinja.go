// Package jinja evaluates Jinja templates as ansible-core 2.19 does.
//
// Data is nil, bool, int64, float64, string, []any or *Dict. Whatever the package cannot do exactly as
// Ansible does is an error that matches errors.ErrUnsupported, and no error quotes a computed value.
package jinja

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/pyregexp"
	"github.com/etcdspray/etcdspray/inventory/internal/jinja/syntax"
)

// Env is what a template can see.
type Env interface {
	// Var returns a variable when a template first needs it. An *UndefinedError makes it count as undefined.
	Var(name string) (value any, defined bool, err error)
	// Lookup runs a lookup plugin. An error that matches errors.ErrUnsupported is not silenced by
	// errors='ignore', so return one whenever Ansible might have succeeded.
	Lookup(plugin string, terms []any, options *Dict) ([]any, error)
}

// Mapping is a dictionary whose values are worked out on demand, such as hostvars.
type Mapping interface {
	Lookup(key string) (any, bool, error)
	Names() []string
}

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	src     string
	body    []syntax.Stmt
	mutates bool // whether it calls a method such as append
	regexps pyregexp.Cache

	references []Reference
	earlyReads map[int]bool // by offset; see noteEarlyReads
}

const overridesHeader = "#jinja2:"

// IsTemplate reports whether Ansible would hand s to Jinja.
func IsTemplate(s string) bool {
	return syntax.NextTag(s) >= 0 || strings.HasPrefix(s, overridesHeader)
}

// Parse parses a template. Unknown filters and the like fail later, and only if they are evaluated.
func Parse(src string) (*Template, error) { return builtins.parse(src) }

func (l *library) parse(src string) (*Template, error) {
	if len(src) > MaxSourceBytes {
		return nil, fmt.Errorf("the template is longer than the limit of %d bytes", MaxSourceBytes)
	}
	if strings.HasPrefix(src, overridesHeader) {
		return &Template{src: src, body: []syntax.Stmt{&syntax.Unsupported{Construct: "the #jinja2: header"}}}, nil
	}
	if !IsTemplate(src) {
		return &Template{src: src, body: []syntax.Stmt{&syntax.Text{Value: src}}}, nil
	}
	tree, err := syntax.Parse(src)
	if err != nil {
		return nil, err
	}
	t := &Template{src: src, body: tree.Body, mutates: slices.ContainsFunc(tree.Methods, isMutator)}
	t.findReferences(l)
	return t, nil
}

// Eval renders the template. One that outputs a single value yields that value, and any other yields text,
// or nil if it outputs nothing. The result may share memory with what env returned, which is never changed.
func (t *Template) Eval(env Env) (result any, err error) {
	defer func() {
		if f := recovered(recover()); f != nil {
			result, err = nil, f.err
		}
	}()
	e := evaluator{template: t, env: env, library: builtins, budget: newBudget()}
	return e.export(e.render()), nil
}

// Text returns v as Python's str() does.
func Text(v any) (text string) {
	if s, ok := scalarText(v); ok {
		return s
	}
	defer func() {
		if recovered(recover()) != nil {
			text = "<" + typeName(v) + ">"
		}
	}()
	return unlimited().text(v)
}

// Truthy reports whether Python counts v as true.
func Truthy(v any) bool {
	_, failed := v.(*failure)
	return !failed && truthy(v)
}
