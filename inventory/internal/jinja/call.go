package jinja

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// builtin is a filter, a test, a method or a global function.
type builtin struct {
	name     string   // for errors, such as "the filter join"
	params   []string // after the value that is filtered or tested, or the receiver
	required int
	traits   traits
	run      func(*call) any // nil if Python has it and we do not
}

type traits uint8

const (
	moreArgs        traits = 1 << iota // takes any number of further arguments
	moreKeywords                       // takes any further keywords
	positionalOnly                     // takes no keywords
	seesFailures                       // runs even if its value or an argument is a failure
	rendersLiterals                    // renders templates in arguments that are string literals
	needsWhole                         // goes through elements that Ansible may leave alone
)

// define makes a builtin. The signature lists parameters, the optional ones with a final ?.
// As in Python, * stands for more arguments, ** for more keywords, and / for no keywords.
func define(signature string, run func(*call) any) *builtin {
	b := &builtin{run: run}
	for param := range strings.FieldsSeq(signature) {
		switch name, optional := strings.CutSuffix(param, "?"); name {
		case "*":
			b.traits |= moreArgs
		case "**":
			b.traits |= moreKeywords
		case "/":
			b.traits |= positionalOnly
		default:
			if b.params = append(b.params, name); !optional {
				b.required++
			}
		}
	}
	return b
}

func (b *builtin) with(t traits) *builtin {
	b.traits |= t
	return b
}

// bind returns the builtin as a value.
func (b *builtin) bind(receiver any) any {
	if b.run == nil {
		return unsupported("%s", b.name)
	}
	return &function{b, receiver}
}

// with gives every builtin in the table those traits.
func (t table) with(more traits) table {
	for _, b := range t {
		b.with(more)
	}
	return t
}

type arguments struct {
	args     []any
	keywords []binding
}

func (a arguments) keyword(name string) (any, bool) {
	for _, k := range a.keywords {
		if k.name == name {
			return k.value, true
		}
	}
	return nil, false
}

func (a arguments) keywordDict() *Dict {
	d := NewDict()
	for _, k := range a.keywords {
		d.Set(k.name, k.value)
	}
	return d
}

func (a arguments) firstFailure() *failure {
	f := firstFailure(a.args)
	for _, k := range a.keywords {
		other, _ := k.value.(*failure)
		f = cmp.Or(f, other)
	}
	return f
}

func firstFailure(values []any) *failure {
	for _, v := range values {
		if f, ok := v.(*failure); ok {
			return f
		}
	}
	return nil
}

// call is one use of a builtin.
type call struct {
	*evaluator
	arguments
	builtin *builtin
	value   any
}

// invoke runs a builtin. If that fails, the result is the failure.
func (e *evaluator) invoke(b *builtin, value any, args arguments) (result any) {
	if b.traits&seesFailures == 0 {
		f, _ := value.(*failure)
		if f = cmp.Or(f, args.firstFailure()); f != nil {
			return Deferred(f.err) // no longer blank
		}
	}
	defer func() {
		if f := recovered(recover()); f != nil {
			result = b.caught(f)
		}
	}()
	c := &call{e, args, b, value}
	c.checkArguments()
	c.account()
	return e.own(b.run(c), owned)
}

// caught returns the result of a builtin that stopped at f.
func (b *builtin) caught(f *failure) any {
	if f.fatal {
		panic(f)
	}
	if b.traits&needsWhole != 0 && isUndefined(f) {
		// Ansible may not need that element, so default() must not hide this.
		return unsupported("an undefined element (%v) in %s", f.err, b.name)
	}
	return Deferred(f.err)
}

func (c *call) checkArguments() {
	b := c.builtin
	if len(c.args) > len(b.params) && b.traits&moreArgs == 0 {
		panic(c.unsupported("argument %d", len(b.params)+1))
	}
	for _, k := range c.keywords {
		i := slices.Index(b.params, k.name)
		if b.traits&positionalOnly != 0 || i < 0 && b.traits&moreKeywords == 0 {
			panic(c.unsupported("the keyword %s", c.mention(k.name)))
		}
		if i >= 0 && i < len(c.args) {
			panic(c.failed("the argument %s is given twice", k.name))
		}
	}
	for _, name := range b.params[:b.required] {
		if _, ok := c.given(name); !ok {
			panic(c.failed("the argument %s is missing", name))
		}
	}
}

// account charges for the strings that the call may read. Lists are charged for as they are gone through.
func (c *call) account() {
	charge := func(v any) {
		s, _ := v.(string)
		c.step(1)
		c.read(len(s))
	}
	charge(c.value)
	for _, arg := range c.args {
		charge(arg)
	}
	for _, k := range c.keywords {
		charge(k.value)
	}
}

func (c *call) failed(format string, args ...any) *failure {
	return failed("%s: %s", c.builtin.name, fmt.Sprintf(format, args...))
}

func (c *call) unsupported(format string, args ...any) *failure {
	return unsupported("%s in %s", fmt.Sprintf(format, args...), c.builtin.name)
}

// mention returns a name for an error to show, unless it was computed and so might be secret.
func (e *evaluator) mention(v any) string {
	name, ok := scalarText(v)
	e.read(len(e.template.src))
	if !ok || !strings.Contains(e.template.src, name) {
		return "(computed)"
	}
	return name
}

func (c *call) given(name string) (any, bool) {
	if i := slices.Index(c.builtin.params, name); i >= 0 && i < len(c.args) {
		return c.args[i], true
	}
	return c.keyword(name)
}

// arg returns an argument, or nil if it is absent.
func (c *call) arg(name string) any { return c.argOr(name, nil) }

func (c *call) argOr(name string, otherwise any) any {
	if v, ok := c.given(name); ok {
		return v
	}
	return otherwise
}

// rest returns the arguments that * stands for.
func (c *call) rest() []any { return c.args[min(len(c.args), len(c.builtin.params)):] }

func (c *call) flag(name string) bool { return truthy(c.arg(name)) }

func (c *call) str(name string) string { return c.strOr(name, "") }

func (c *call) strOr(name, otherwise string) string {
	return c.asString(c.argOr(name, otherwise), name)
}

func (c *call) intOr(name string, otherwise int) int {
	v := c.argOr(name, int64(otherwise))
	n, ok := asInt(v)
	if !ok {
		panic(c.wrongType(v, name))
	}
	return int(n)
}

// subject returns the value, which must be a string.
func (c *call) subject() string { return c.asString(c.value, "the value") }

func (c *call) asString(v any, role string) string {
	s, ok := v.(string)
	if !ok {
		panic(c.wrongType(v, role))
	}
	return s
}

func (c *call) wrongType(v any, role string) *failure {
	return c.unsupported("type %s as %s", typeName(need(v)), role)
}

// onlyKeywords refuses other keywords, for builtins whose keywords cannot be given by position.
func (c *call) onlyKeywords(names ...string) {
	for _, k := range c.keywords {
		if !slices.Contains(names, k.name) {
			panic(c.unsupported("the keyword %s", c.mention(k.name)))
		}
	}
}
