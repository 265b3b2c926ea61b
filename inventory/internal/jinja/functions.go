package jinja

import (
	"errors"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/syntax"
)

func globalFunctions() table {
	return table{
		"lookup":    define("* **", func(c *call) any { return lookup(c, false) }).with(rendersLiterals),
		"query q":   define("* **", func(c *call) any { return lookup(c, true) }).with(rendersLiterals),
		"range":     define("start stop? step? /", makeRange),
		"dict":      define("* **", func(c *call) any { return c.update(NewDict()) }),
		"namespace": define("* **", func(c *call) any { return &namespace{c.update(NewDict())} }),
		"undef":     define("hint?", func(*call) any { return undefined("undef()") }),
	}.refusing("now lipsum cycler joiner")
}

func makeRange(c *call) any {
	start, stop, step := c.intOr("start", 0), c.intOr("stop", 0), c.intOr("step", 1)
	if len(c.args) == 1 {
		start, stop = 0, start
	}
	if step == 0 {
		panic(c.failed("the step cannot be zero"))
	}
	var items intRange
	for i := start; step > 0 && i < stop || step < 0 && i > stop; i += step {
		c.step(1)
		c.fit(len(items) * itemBytes)
		items = append(items, int64(i))
		if wraps := (i+step > i) != (step > 0); wraps {
			break
		}
	}
	return items
}

func lookup(c *call, wantList bool) any {
	if len(c.args) == 0 {
		panic(c.failed("the name of the plugin is missing"))
	}
	plugin := c.asString(c.args[0], "the name of the plugin")
	plugin = strings.TrimPrefix(strings.TrimPrefix(plugin, "ansible.builtin."), "ansible.legacy.")
	wantList = wantList || c.flag("wantlist")
	options := c.keywordDict()
	options.remove("wantlist")
	options.remove("errors")

	results, err := c.env.Lookup(plugin, c.export(c.args[1:]).([]any), c.export(options).(*Dict))
	switch {
	case err != nil:
		return failedLookup(c, err, wantList)
	case wantList || len(results) == 0:
		return results
	case len(results) == 1:
		return results[0]
	}
	texts := make([]string, len(results))
	for i, result := range results {
		var ok bool
		if texts[i], ok = result.(string); !ok {
			return results
		}
	}
	return c.join(texts, ",")
}

func failedLookup(c *call, err error, wantList bool) any {
	mode, f := c.strOr("errors", "strict"), Deferred(err)
	switch {
	case mode != "ignore" && mode != "warn", isUndefined(f), errors.Is(err, errors.ErrUnsupported):
		return f
	case wantList:
		return []any{}
	}
	return nil
}

// renderLiterals renders the inner template in lookup('file', '{{ dir }}/key'), as Ansible does for lookups alone.
func (e *evaluator) renderLiterals(exprs []syntax.Expr, values []any) {
	for i, x := range exprs {
		_, isLiteral := x.(*syntax.Literal)
		if src, ok := values[i].(string); ok && isLiteral && IsTemplate(src) {
			values[i] = e.renderInner(src)
		} else if e.holdsLiteralTemplate(values[i]) {
			values[i] = unsupported("a template in a string that reaches a lookup indirectly")
		}
	}
}

func (e *evaluator) renderInner(src string) any {
	e.step(len(src))
	inner := evaluator{template: must(e.library.parse(src)), env: e.env, library: e.library, budget: e.budget}
	defer func() { e.budget = inner.budget }()
	return inner.render()
}

func (e *evaluator) holdsLiteralTemplate(v any) bool {
	e.step(1)
	e.enter()
	defer e.leave()
	switch v := v.(type) {
	case string:
		return IsTemplate(v) && e.mention(v) == v
	case *Dict:
		for _, value := range v.All() {
			if e.holdsLiteralTemplate(value) {
				return true
			}
		}
	}
	items, _ := asSequence(v)
	return slices.ContainsFunc(items, e.holdsLiteralTemplate)
}
