package syntax

import (
	"slices"
	"strings"
)

// tuple parses one item, or several with commas between them.
func (p *parser) tuple(item func() Expr) Expr {
	first := item()
	if !p.peek().is(",") {
		return first
	}
	items := []Expr{first}
	for p.accept(",") {
		if t := p.peek(); t.kind == tokenOutputEnd || t.kind == tokenTagEnd || t.is(")") {
			break
		}
		items = append(items, item())
	}
	return &Tuple{items}
}

// commaSeparated calls item for each element up to and including the closing bracket.
func (p *parser) commaSeparated(closing string, item func()) {
	for !p.accept(closing) {
		item()
		if !p.accept(",") {
			p.expect(closing)
			return
		}
	}
}

func (p *parser) expression() Expr {
	defer p.ascend(p.depth)
	p.descend()
	x := p.or()
	for p.accept("if") {
		p.descend()
		conditional := &Conditional{Then: x, Cond: p.or()}
		if p.accept("else") {
			conditional.Else = p.expression()
		}
		x = conditional
	}
	return x
}

// The binary operators, loosest first. Unlike Python's, Jinja's ** groups to the left.
func (p *parser) or() Expr      { return p.binary(p.and, "or") }
func (p *parser) and() Expr     { return p.binary(p.not, "and") }
func (p *parser) sum() Expr     { return p.binary(p.concat, "+", "-") }
func (p *parser) concat() Expr  { return p.binary(p.product, "~") }
func (p *parser) product() Expr { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.binary(p.filtered, "**") }

func (p *parser) binary(operand func() Expr, ops ...string) Expr {
	defer p.ascend(p.depth)
	x := operand()
	for p.peek().is(ops...) {
		p.descend()
		x = &Binary{p.next().text, x, operand()}
	}
	return x
}

func (p *parser) not() Expr {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.ascend(p.depth)
	p.descend()
	return &Unary{"not", p.not()}
}

func (p *parser) comparison() Expr {
	first := p.sum()
	op := p.comparisonOperator()
	if op == "" {
		return first
	}
	chain := &Compare{Operands: []Expr{first}}
	for ; op != ""; op = p.comparisonOperator() {
		chain.Ops = append(chain.Ops, op)
		chain.Operands = append(chain.Operands, p.sum())
	}
	return chain
}

func (p *parser) comparisonOperator() string {
	switch {
	case p.peek().is("==", "!=", "<", "<=", ">", ">=", "in"):
		return p.next().text
	case p.accept("not"):
		p.expect("in")
		return "not in"
	}
	return ""
}

func (p *parser) filtered() Expr { return p.filters(p.unary()) }

func (p *parser) unary() Expr {
	if !p.peek().is("-", "+") {
		return p.postfix(p.primary())
	}
	defer p.ascend(p.depth)
	p.descend()
	return &Unary{p.next().text, p.unary()}
}

func (p *parser) primary() Expr {
	switch t := p.next(); {
	case t.kind == tokenName:
		return nameOrConstant(t)
	case t.kind == tokenInteger || t.kind == tokenFloat:
		return number(t)
	case t.isString():
		return p.stringLiteral(t)
	case t.is("("):
		if p.accept(")") {
			return &Tuple{}
		}
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case t.is("["):
		list := &List{}
		p.commaSeparated("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case t.is("{"):
		return p.dict()
	default:
		fail(t.offset, "expected an expression")
		return nil
	}
}

func (p *parser) dict() Expr {
	dict := &Dict{}
	p.commaSeparated("}", func() {
		dict.Keys = append(dict.Keys, p.expression())
		p.expect(":")
		dict.Values = append(dict.Values, p.expression())
	})
	return dict
}

func (p *parser) postfix(x Expr) Expr {
	defer p.ascend(p.depth)
	for {
		switch {
		case p.accept("."):
			x = p.attribute(x)
		case p.accept("["):
			x = p.subscript(x)
			p.expect("]")
		case p.peek().is("("):
			if method, ok := x.(*Attr); ok {
				p.methods = append(p.methods, method.Name)
			}
			x = &Call{x, p.args()}
		default:
			return x
		}
		p.descend()
	}
}

func (p *parser) attribute(object Expr) Expr {
	if p.peek().kind == tokenInteger {
		return &Item{object, number(p.next())}
	}
	name := p.expectKind(tokenName, "a name after the dot")
	return &Attr{object, name.text, name.offset}
}

func (p *parser) subscript(object Expr) Expr {
	bound := func() Expr {
		if p.peek().is(":", "]") {
			return nil
		}
		return p.expression()
	}
	first := bound()
	if !p.accept(":") {
		if first == nil {
			p.expected("an index")
		}
		return &Item{object, first}
	}
	slice := &Slice{Object: object, Start: first, Stop: bound()}
	if p.accept(":") {
		slice.Step = bound()
	}
	return slice
}

// filters parses the filters and tests that follow x.
func (p *parser) filters(x Expr) Expr {
	defer p.ascend(p.depth)
	for {
		switch {
		case p.accept("|"):
			x = &Filter{x, p.dottedName("the name of a filter"), p.args()}
		case p.accept("is"):
			x = p.test(x)
		default:
			return x
		}
		p.descend()
	}
}

func (p *parser) test(value Expr) Expr {
	negated := p.accept("not")
	test := &Test{Value: value, Name: p.dottedName("the name of a test")}
	switch t := p.peek(); {
	case t.is("("):
		test.Args = p.args()
	case t.is("is"):
		fail(t.offset, "tests cannot be chained")
	case t.is("else", "or", "and"):
	case t.kind == tokenName, t.kind == tokenInteger, t.kind == tokenFloat, t.isString(), t.is("[", "{"):
		test.Args.Positional = []Expr{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{"not", test}
	}
	return test
}

func (p *parser) dottedName(what string) string {
	parts := []string{p.expectKind(tokenName, what).text}
	for p.accept(".") {
		parts = append(parts, p.expectKind(tokenName, what).text)
	}
	return strings.Join(parts, ".")
}

// args parses arguments in parentheses, if there are any.
func (p *parser) args() (args Args) {
	if p.accept("(") {
		p.commaSeparated(")", func() { p.arg(&args) })
	}
	return args
}

func (p *parser) arg(args *Args) {
	switch t := p.peek(); {
	case args.StarStar != nil:
		p.expected("')'")
	case p.accept("**"):
		args.StarStar = p.expression()
	case args.Star == nil && p.accept("*"):
		args.Star = p.expression()
	case t.kind == tokenName && p.tokens[1].is("="):
		if slices.ContainsFunc(args.Keywords, func(k Keyword) bool { return k.Name == t.text }) {
			fail(t.offset, "a keyword argument is repeated")
		}
		p.tokens = p.tokens[2:]
		args.Keywords = append(args.Keywords, Keyword{t.text, p.expression()})
	case args.Star != nil || args.Keywords != nil:
		p.expected("a keyword argument")
	default:
		args.Positional = append(args.Positional, p.expression())
	}
}
