package syntax

import (
	"fmt"
	"slices"
)

// MaxNesting bounds how deep statements, brackets and chains of operators or filters may go.
const MaxNesting = 200

// Error is a syntax error. It never quotes text or literals, as a password that happens to hold {{ ends up here.
type Error struct {
	Offset  int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("template syntax error at position %d: %s", e.Offset+1, e.Message)
}

// fail unwinds to Parse.
func fail(offset int, format string, args ...any) {
	panic(&Error{offset, fmt.Sprintf(format, args...)})
}

// Tree is a parsed template.
type Tree struct {
	Body []Stmt
	// Methods has the name in every call of the form x.name().
	Methods []string
}

// Parse parses a template. Its error is an *Error.
func Parse(src string) (tree Tree, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			panic(r)
		}
	}()
	p := parser{tokens: lex(src)}
	body, _ := p.body()
	return Tree{body, p.methods}, nil
}

type parser struct {
	tokens  []token // those not yet read; the last is tokenEOF
	depth   int
	methods []string
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != tokenEOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

// is reports whether t is one of the given keywords or punctuators.
func (t token) is(texts ...string) bool {
	return (t.kind == tokenName || t.kind == tokenPunctuator) && slices.Contains(texts, t.text)
}

func (p *parser) accept(text string) bool {
	found := p.peek().is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected("'" + text + "'")
	}
}

func (p *parser) expectKind(k kind, what string) token {
	if p.peek().kind != k {
		p.expected(what)
	}
	return p.next()
}

func (p *parser) expected(what string) { fail(p.peek().offset, "expected %s", what) }

// descend notes one more level in the tree. Callers defer p.ascend(p.depth) first.
func (p *parser) descend() {
	if p.depth++; p.depth > MaxNesting {
		fail(p.peek().offset, "nested deeper than the limit of %d levels", MaxNesting)
	}
}

func (p *parser) ascend(depth int) { p.depth = depth }

// body parses statements up to a tag named in ends, and returns that name. With no ends it parses to the end.
func (p *parser) body(ends ...string) (body []Stmt, end string) {
	defer p.ascend(p.depth)
	p.descend()
	for {
		switch t := p.next(); t.kind {
		case tokenText:
			body = append(body, &Text{t.text})
		case tokenOutputBegin:
			body = append(body, &Output{p.tuple(p.expression)})
			p.expectKind(tokenOutputEnd, "}}")
		case tokenTagBegin:
			name := p.expectKind(tokenName, "the name of a statement")
			if name.is(ends...) {
				return body, name.text
			}
			body = append(body, p.statement(name))
			p.closeTag()
		default:
			if len(ends) > 0 {
				p.expected("{% " + ends[len(ends)-1] + " %}")
			}
			return body, ""
		}
	}
}

func (p *parser) closeTag() { p.expectKind(tokenTagEnd, "%}") }

// block closes the current tag and parses the body after it.
func (p *parser) block(ends ...string) (body []Stmt, end string) {
	p.accept(":")
	p.closeTag()
	return p.body(ends...)
}

// statement parses a statement, except for its last %}.
func (p *parser) statement(name token) Stmt {
	switch name.text {
	case "if":
		return p.ifStatement()
	case "for":
		return p.forStatement()
	case "set":
		return p.setStatement()
	case "autoescape", "block", "call", "filter", "macro", "with":
		p.skipTag()
		p.block("end" + name.text)
	case "extends", "from", "import", "include", "print":
	case "elif", "else", "endif", "endfor", "endset", "endraw":
		fail(name.offset, "{%% %s %%} is out of place", name.text)
	case "break", "continue", "do":
		fail(name.offset, "{%% %s %%} needs a Jinja extension, and those are not supported", name.text)
	default:
		fail(name.offset, "unknown statement")
	}
	p.skipTag()
	return &Unsupported{"the statement {% " + name.text + " %}"}
}

func (p *parser) skipTag() {
	for p.peek().kind != tokenTagEnd {
		p.next()
	}
}

func (p *parser) ifStatement() Stmt {
	defer p.ascend(p.depth)
	p.descend()
	s := &If{Cond: p.tuple(p.or)}
	var end string
	switch s.Then, end = p.block("elif", "else", "endif"); end {
	case "elif":
		s.Else = []Stmt{p.ifStatement()}
	case "else":
		s.Else, _ = p.block("endif")
	}
	return s
}

func (p *parser) forStatement() Stmt {
	s := &For{Target: p.tuple(p.target)}
	p.expect("in")
	s.Items = p.tuple(p.or)
	if p.accept("if") {
		s.Cond = p.expression()
	}
	if p.accept("recursive") {
		s.Items = &Unsupported{"a recursive loop"}
	}
	var end string
	if s.Body, end = p.block("else", "endfor"); end == "else" {
		s.Else, _ = p.block("endfor")
	}
	return s
}

func (p *parser) setStatement() Stmt {
	s := &Set{Target: p.tuple(p.target)}
	if _, isName := s.Target.(*Name); isName && p.accept(".") {
		name := p.expectKind(tokenName, "a name")
		s.Target = &Attr{s.Target, name.text, name.offset}
	}
	if p.accept("=") {
		s.Value = p.tuple(p.expression)
		return s
	}
	capture := &Capture{}
	s.Value = p.filters(capture)
	capture.Body, _ = p.block("endset")
	return s
}

// target parses what can be assigned to: a name, or targets in parentheses.
func (p *parser) target() Expr {
	defer p.ascend(p.depth)
	p.descend()
	if p.accept("(") {
		inner := p.tuple(p.target)
		p.expect(")")
		return inner
	}
	offset := p.peek().offset
	name, ok := p.primary().(*Name)
	if !ok {
		fail(offset, "expected a name")
	}
	return name
}
