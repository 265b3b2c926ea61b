package jinja

import (
	"cmp"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/syntax"
)

// eval returns the value of x, which may be a failure.
func (e *evaluator) eval(x syntax.Expr) any {
	e.step(1)
	switch x := x.(type) {
	case *syntax.Literal:
		return x.Value
	case *syntax.Name:
		if e.template.earlyReads[x.Offset] {
			panic(unsupported("using %s in a loop or block before the template sets it", x.Name))
		}
		return e.variable(x.Name)
	case *syntax.List:
		return e.own(transform(x.Items, e.eval), literal)
	case *syntax.Tuple:
		return tuple(transform(x.Items, e.eval))
	case *syntax.Dict:
		return e.own(e.evalDict(x), literal)
	case *syntax.Attr:
		if v, ok := e.attribute(e.eval(x.Object), x.Name); ok {
			return e.own(v, owned)
		}
		return undefined(spell(x))
	case *syntax.Item:
		if v, ok := e.item(e.eval(x.Object), e.eval(x.Key)); ok {
			return e.own(v, owned)
		}
		return undefined(spell(x))
	case *syntax.Slice:
		return e.own(e.slice(e.eval(x.Object), e.eval(x.Start), e.eval(x.Stop), e.eval(x.Step)), literal)
	case *syntax.Unary:
		return unary(x.Op, e.eval(x.Operand))
	case *syntax.Binary:
		return e.evalBinary(x)
	case *syntax.Compare:
		return e.evalCompare(x)
	case *syntax.Conditional:
		return e.evalConditional(x)
	case *syntax.Call:
		result := e.evalCall(x)
		refuseLostChange(x, result)
		return result
	case *syntax.Filter:
		return e.invoke(e.filter(x.Name), e.pass(e.eval(x.Value)), e.evalArgs(x.Args))
	case *syntax.Test:
		return e.invoke(e.test(x.Name), e.eval(x.Value), e.evalArgs(x.Args))
	case *syntax.Capture:
		return e.capture(x.Body)
	case *syntax.Unsupported:
		panic(unsupported("%s", x.Construct))
	}
	return nil // an optional expression that is left out
}

func (e *evaluator) evalDict(x *syntax.Dict) *Dict {
	d := NewDict()
	for i, key := range x.Keys {
		d.Set(e.key(e.eval(key)), e.eval(x.Values[i]))
	}
	return d
}

func (e *evaluator) evalBinary(x *syntax.Binary) any {
	left := e.eval(x.Left)
	if x.Op != "and" && x.Op != "or" {
		return e.own(e.binary(x.Op, left, e.eval(x.Right)), literal)
	}
	if truthy(left) == (x.Op == "or") {
		return left
	}
	return e.eval(x.Right)
}

func (e *evaluator) evalCompare(x *syntax.Compare) bool {
	left := e.eval(x.Operands[0])
	for i, op := range x.Ops {
		right := e.eval(x.Operands[i+1])
		if !e.holds(op, left, right) {
			return false
		}
		left = right
	}
	return true
}

func (e *evaluator) evalConditional(x *syntax.Conditional) any {
	switch {
	case truthy(e.eval(x.Cond)):
		return e.eval(x.Then)
	case x.Else != nil:
		return e.eval(x.Else)
	}
	return blank()
}

func (e *evaluator) evalCall(x *syntax.Call) any {
	switch callee := e.eval(x.Func).(type) {
	case *function:
		args := e.evalArgs(x.Args)
		if callee.builtin.traits&rendersLiterals != 0 {
			e.renderLiterals(x.Args.Positional, args.args)
		}
		return e.invoke(callee.builtin, callee.receiver, args)
	case *failure:
		return cmp.Or(e.evalArgs(x.Args).firstFailure(), callee)
	default:
		return failed("%s cannot be called: its type is %s", spell(x.Func), typeName(callee))
	}
}

func (e *evaluator) evalArgs(x syntax.Args) (a arguments) {
	argument := func(x syntax.Expr) any { return e.pass(e.eval(x)) }
	a.args = transform(x.Positional, argument)
	if x.Star != nil {
		a.args = append(a.args, e.iterate(argument(x.Star))...)
	}
	for _, k := range x.Keywords {
		a.keywords = append(a.keywords, binding{k.Name, argument(k.Value)})
	}
	if x.StarStar == nil {
		return a
	}
	for key, value := range e.dict(argument(x.StarStar)).All() {
		e.read(len(a.keywords))
		name, ok := key.(string)
		if _, repeated := a.keyword(name); repeated || !ok {
			panic(failed("the keys after ** must be strings that name no other argument"))
		}
		a.keywords = append(a.keywords, binding{name, value})
	}
	return a
}

// spell names x in an error, much as the template does.
func spell(x syntax.Expr) string {
	switch x := x.(type) {
	case *syntax.Name:
		return x.Name
	case *syntax.Attr:
		return spell(x.Object) + "." + x.Name
	case *syntax.Item:
		key, ok := x.Key.(*syntax.Literal)
		if !ok {
			return spell(x.Object) + "[" + spell(x.Key) + "]"
		}
		if name, ok := key.Value.(string); ok {
			return spell(x.Object) + "." + name
		}
		return spell(x.Object) + "[" + Text(key.Value) + "]"
	}
	return "(...)"
}
