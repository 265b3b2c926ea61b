package jinja

import (
	"slices"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/syntax"
)

// Reference is a place where a template names a variable.
type Reference struct {
	Name   string
	Offset int // of the name's first byte in the source
}

// References returns, in order, the template's free variables and every NAME in hostvars[x].NAME,
// hostvars[x]['NAME'] and hostvars[x].get('NAME').
func (t *Template) References() []Reference {
	return slices.Clone(t.references)
}

func (t *Template) findReferences(l *library) {
	f := referenceFinder{library: l, src: t.src, bound: map[string]int{}, nested: map[string][]nestedRead{}}
	f.body(t.body)
	slices.SortFunc(f.found, func(a, b Reference) int { return a.Offset - b.Offset })
	t.references, t.earlyReads = f.found, f.early
}

type referenceFinder struct {
	library *library
	src     string
	found   []Reference
	bound   map[string]int // how many enclosing statements have set each name
	trail   []string       // those names, in the order they were set

	depth  int // of loops and block sets
	nested map[string][]nestedRead
	early  map[int]bool
}

type nestedRead struct{ offset, depth int }

// inner is scoped for the body of a loop or a block set.
func (f *referenceFinder) inner(visit func()) {
	f.depth++
	f.scoped(visit)
	f.depth--
}

// noteEarlyReads notes where a loop or block set has read a variable that the template goes on to set outside it.
// Jinja binds names when it compiles, so such a read may not see the inventory's variable.
func (f *referenceFinder) noteEarlyReads(name string) {
	for _, read := range f.nested[name] {
		if read.depth > f.depth {
			if f.early == nil {
				f.early = map[int]bool{}
			}
			f.early[read.offset] = true
		}
	}
	f.nested[name] = nil
}

// scoped runs visit, then forgets the names that it bound and returns them.
func (f *referenceFinder) scoped(visit func()) map[string]bool {
	start := len(f.trail)
	visit()
	names := map[string]bool{}
	for _, name := range f.trail[start:] {
		f.bound[name]--
		names[name] = true
	}
	f.trail = f.trail[:start]
	return names
}

func (f *referenceFinder) bind(name string) {
	f.bound[name]++
	f.trail = append(f.trail, name)
}

func (f *referenceFinder) body(body []syntax.Stmt) {
	for _, s := range body {
		switch s := s.(type) {
		case *syntax.Output:
			f.expr(s.Value)
		case *syntax.Set:
			f.expr(s.Value)
			f.target(s.Target)
		case *syntax.If:
			f.branches(s)
		case *syntax.For:
			f.expr(s.Items)
			f.inner(func() {
				f.target(s.Target)
				f.expr(s.Cond)
				f.bind("loop")
				f.body(s.Body)
			})
			f.inner(func() { f.body(s.Else) })
		}
	}
}

// branches leaves a name free unless both branches set it.
func (f *referenceFinder) branches(s *syntax.If) {
	f.expr(s.Cond)
	then := f.scoped(func() { f.body(s.Then) })
	for name := range f.scoped(func() { f.body(s.Else) }) {
		if then[name] {
			f.bind(name)
		}
	}
}

func (f *referenceFinder) target(x syntax.Expr) {
	switch x := x.(type) {
	case *syntax.Name:
		f.noteEarlyReads(x.Name)
		f.bind(x.Name)
	case *syntax.Tuple:
		for _, item := range x.Items {
			f.target(item)
		}
	}
}

func (f *referenceFinder) expr(x syntax.Expr) {
	switch x := x.(type) {
	case *syntax.Name:
		if f.bound[x.Name] == 0 {
			f.found = append(f.found, Reference{x.Name, x.Offset})
			f.nested[x.Name] = append(f.nested[x.Name], nestedRead{x.Offset, f.depth})
		}
	case *syntax.Attr:
		if f.isHost(x.Object) && f.library.dictMethods[x.Name] == nil {
			f.found = append(f.found, Reference{x.Name, x.Offset})
		}
	case *syntax.Item:
		if f.isHost(x.Object) {
			f.quotedName(x.Key)
		}
	case *syntax.Call:
		f.call(x)
		return
	case *syntax.Capture:
		f.inner(func() { f.body(x.Body) })
	}
	f.exprs(syntax.Operands(x))
}

func (f *referenceFinder) exprs(all []syntax.Expr) {
	for _, x := range all {
		f.expr(x)
	}
}

func (f *referenceFinder) call(x *syntax.Call) {
	f.exprs(x.Args.All())
	switch callee := x.Func.(type) {
	case *syntax.Name:
		if f.library.functions[callee.Name] != nil {
			return
		}
	case *syntax.Attr:
		if callee.Name == "get" && f.isHost(callee.Object) && len(x.Args.Positional) > 0 {
			f.quotedName(x.Args.Positional[0])
		}
	}
	f.expr(x.Func)
}

// quotedName notes a string literal, if the source spells it in one piece.
func (f *referenceFinder) quotedName(x syntax.Expr) {
	if quoted, ok := x.(*syntax.Literal); ok {
		start := quoted.Offset + 1
		if name, ok := quoted.Value.(string); ok && f.src[start:min(start+len(name), len(f.src))] == name {
			f.found = append(f.found, Reference{name, start})
		}
	}
}

// isHost reports whether x is hostvars[host] or hostvars.host.
func (f *referenceFinder) isHost(x syntax.Expr) bool {
	switch x.(type) {
	case *syntax.Item, *syntax.Attr:
		name, ok := syntax.Operands(x)[0].(*syntax.Name)
		return ok && name.Name == "hostvars" && f.bound[name.Name] == 0
	}
	return false
}
