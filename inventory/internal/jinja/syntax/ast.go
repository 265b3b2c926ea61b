// Package syntax parses Jinja templates the way Ansible configures Jinja: trim_blocks is on,
// no extension is loaded, and a backslash in a string literal inside {{ }} is an ordinary character.
package syntax

// Stmt is a piece of a template.
type Stmt interface{ stmt() }

// Statements.
type (
	// Text is output as it stands.
	Text struct{ Value string }
	// Output is {{ Value }}.
	Output struct{ Value Expr }
	// If holds an elif as the only statement of Else.
	If struct {
		Cond       Expr
		Then, Else []Stmt
	}
	// For is a loop. Cond is nil unless the loop filters its items.
	For struct {
		Target, Items, Cond Expr
		Body, Else          []Stmt
	}
	// Set assigns to a Name, to a Tuple of targets, or to the Attr of a namespace.
	Set struct{ Target, Value Expr }
)

// Expr is an expression.
type Expr interface{ expr() }

// Expressions.
type (
	// Literal is nil, a bool, an int64, a float64 or a string.
	Literal struct {
		Value  any
		Offset int
	}
	// Name is a variable.
	Name struct {
		Name   string
		Offset int
	}
	// List is [a, b].
	List struct{ Items []Expr }
	// Tuple is (a, b).
	Tuple struct{ Items []Expr }
	// Dict is {a: b}.
	Dict struct{ Keys, Values []Expr }
	// Attr is Object.Name.
	Attr struct {
		Object Expr
		Name   string
		Offset int
	}
	// Item is Object[Key].
	Item struct{ Object, Key Expr }
	// Slice is Object[Start:Stop:Step]. A bound that is left out is nil.
	Slice struct{ Object, Start, Stop, Step Expr }
	// Unary is -, + or not.
	Unary struct {
		Op      string
		Operand Expr
	}
	// Binary is arithmetic, ~, and or or.
	Binary struct {
		Op          string
		Left, Right Expr
	}
	// Compare is a chain such as a < b <= c, with one more operand than operators.
	Compare struct {
		Ops      []string
		Operands []Expr
	}
	// Conditional is Then if Cond else Else. Else may be nil.
	Conditional struct{ Cond, Then, Else Expr }
	// Call is Func(Args).
	Call struct {
		Func Expr
		Args Args
	}
	// Filter is Value | Name(Args).
	Filter struct {
		Value Expr
		Name  string
		Args  Args
	}
	// Test is Value is Name(Args).
	Test struct {
		Value Expr
		Name  string
		Args  Args
	}
	// Capture is the output of the body of a block set.
	Capture struct{ Body []Stmt }
)

// Unsupported stands for valid Jinja that has no node, so that it fails only when it is reached.
type Unsupported struct{ Construct string }

// Args are the arguments of a call, a filter or a test.
type Args struct {
	Positional []Expr
	Keywords   []Keyword
	Star       Expr // *items, or nil
	StarStar   Expr // **mapping, or nil
}

// Keyword is the argument Name=Value.
type Keyword struct {
	Name  string
	Value Expr
}

func (*Text) stmt()        {}
func (*Output) stmt()      {}
func (*If) stmt()          {}
func (*For) stmt()         {}
func (*Set) stmt()         {}
func (*Unsupported) stmt() {}

func (*Literal) expr()     {}
func (*Name) expr()        {}
func (*List) expr()        {}
func (*Tuple) expr()       {}
func (*Dict) expr()        {}
func (*Attr) expr()        {}
func (*Item) expr()        {}
func (*Slice) expr()       {}
func (*Unary) expr()       {}
func (*Binary) expr()      {}
func (*Compare) expr()     {}
func (*Conditional) expr() {}
func (*Call) expr()        {}
func (*Filter) expr()      {}
func (*Test) expr()        {}
func (*Capture) expr()     {}
func (*Unsupported) expr() {}

// Operands returns the expressions directly inside x. Optional ones that are left out are nil.
func Operands(x Expr) []Expr {
	switch x := x.(type) {
	case *List:
		return x.Items
	case *Tuple:
		return x.Items
	case *Dict:
		return append(append([]Expr(nil), x.Keys...), x.Values...)
	case *Attr:
		return []Expr{x.Object}
	case *Item:
		return []Expr{x.Object, x.Key}
	case *Slice:
		return []Expr{x.Object, x.Start, x.Stop, x.Step}
	case *Unary:
		return []Expr{x.Operand}
	case *Binary:
		return []Expr{x.Left, x.Right}
	case *Compare:
		return x.Operands
	case *Conditional:
		return []Expr{x.Then, x.Cond, x.Else}
	case *Call:
		return append(x.Args.All(), x.Func)
	case *Filter:
		return append(x.Args.All(), x.Value)
	case *Test:
		return append(x.Args.All(), x.Value)
	}
	return nil
}

// All returns every argument in a new slice, with nil for an absent Star or StarStar.
func (a Args) All() []Expr {
	all := append([]Expr{a.Star, a.StarStar}, a.Positional...)
	for _, k := range a.Keywords {
		all = append(all, k.Value)
	}
	return all
}
