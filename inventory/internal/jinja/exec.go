package jinja

import (
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/syntax"
)

// evaluator is the state of one evaluation.
type evaluator struct {
	budget
	template  *Template
	env       Env
	library   *library
	locals    []binding      // innermost last
	scope     int            // where the innermost scope starts in locals
	variables map[string]any // those the template may have changed
	output    []any
}

type binding struct {
	name  string
	value any
}

// render runs the template and, as Ansible does, restores the final line breaks that Jinja drops.
func (e *evaluator) render() any {
	result := e.capture(e.template.body)
	if text, ok := result.(string); ok {
		if lost := finalNewlines(e.template.src) - finalNewlines(text); lost > 0 {
			return text + strings.Repeat("\n", lost)
		}
	}
	return result
}

func finalNewlines(s string) int { return len(s) - len(strings.TrimRight(s, "\n")) }

// capture returns what body outputs: nil, its only value, or its values joined as text.
func (e *evaluator) capture(body []syntax.Stmt) any {
	start := len(e.output)
	e.inScope(func() { e.run(body) })
	pieces := e.output[start:]
	e.output = e.output[:start]
	switch len(pieces) {
	case 0:
		return nil
	case 1:
		return pieces[0]
	}
	pieces = slices.DeleteFunc(pieces, isBlank)
	if f := firstFailure(pieces); f != nil {
		return f
	}
	return e.join(transform(pieces, func(piece any) string { return e.text(e.export(piece)) }), "")
}

func (e *evaluator) inScope(f func()) {
	outer := e.scope
	e.scope = len(e.locals)
	f()
	e.locals, e.scope = e.locals[:e.scope], outer
}

func (e *evaluator) run(body []syntax.Stmt) {
	for _, s := range body {
		e.step(1)
		switch s := s.(type) {
		case *syntax.Text:
			e.output = append(e.output, s.Value)
		case *syntax.Output:
			if v := e.eval(s.Value); v != nil {
				e.output = append(e.output, e.pass(v))
			}
		case *syntax.If:
			if truthy(e.eval(s.Cond)) {
				e.run(s.Then)
			} else {
				e.run(s.Else)
			}
		case *syntax.For:
			e.runLoop(s)
		case *syntax.Set:
			e.assign(s.Target, e.eval(s.Value))
		case *syntax.Unsupported:
			panic(unsupported("%s", s.Construct))
		}
	}
}

func (e *evaluator) assign(target syntax.Expr, value any) {
	switch target := target.(type) {
	case *syntax.Name:
		e.bind(target.Name, value)
	case *syntax.Tuple:
		items := e.iterate(value)
		if len(items) != len(target.Items) {
			panic(failed("cannot unpack %d values into %d names", len(items), len(target.Items)))
		}
		for i, item := range items {
			e.assign(target.Items[i], item)
		}
	case *syntax.Attr:
		ns, ok := e.eval(target.Object).(*namespace)
		if !ok {
			panic(failed("cannot set %s: only a namespace() has attributes that can be set", spell(target)))
		}
		ns.attributes.Set(target.Name, value)
	}
}

func (e *evaluator) bind(name string, value any) {
	if i := e.local(name); i >= e.scope {
		e.locals[i].value = value
		return
	}
	e.locals = append(e.locals, binding{name, value})
}

// local returns the index of the innermost local with that name, or -1.
func (e *evaluator) local(name string) int {
	e.read(len(e.locals))
	for i, b := range slices.Backward(e.locals) {
		if b.name == name {
			return i
		}
	}
	return -1
}

func (e *evaluator) variable(name string) any {
	if i := e.local(name); i >= 0 {
		return e.locals[i].value
	}
	if !e.template.mutates {
		return e.global(name)
	}
	if e.variables == nil {
		e.variables = map[string]any{}
	}
	if _, ok := e.variables[name]; !ok {
		e.variables[name] = e.own(e.global(name), owned)
	}
	return e.variables[name]
}

func (e *evaluator) global(name string) any {
	value, defined, err := e.env.Var(name)
	switch {
	case err != nil:
		return Deferred(err)
	case defined:
		return value
	case e.library.functions[name] != nil:
		return e.library.functions[name].bind(nil)
	}
	return undefined(name)
}
