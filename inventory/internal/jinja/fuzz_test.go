package jinja

import (
	"strings"
	"testing"
)

// checkInvariants checks what holds for any template: no panic, true offsets, a plain result, untouched variables.
func checkInvariants(t *testing.T, src string, env testEnv, before string) {
	t.Helper()
	template, err := Parse(src)
	if err != nil {
		return
	}
	for _, r := range template.References() {
		if !strings.HasPrefix(src[r.Offset:], r.Name) {
			t.Errorf("%q: %s is not at %d", src, r.Name, r.Offset)
		}
	}
	if v, err := template.Eval(env); err == nil && !isPlain(v) {
		t.Errorf("%q: the result %#v is not plain data", src, v)
	}
	if repr(env.vars) != before {
		t.Fatalf("%q changed the variables", src)
	}
}

func TestGeneratedTemplates(t *testing.T) {
	env := loadEnv(t, varsFile)
	before := repr(env.vars)
	for _, src := range generateTemplates(t, 1, 3000) {
		checkInvariants(t, src, env, before)
	}
}

// TestAwkwardArguments gives every builtin values that it does not expect.
func TestAwkwardArguments(t *testing.T) {
	env := loadEnv(t, varsFile)
	values := transform(strings.Split(`none ¦ '' ¦ 'é' ¦ '::/0' ¦ -1 ¦ 9223372036854775807 ¦ -9223372036854775807 - 1 ¦ 'nan' | float ¦ `+
		`[] ¦ mixed ¦ d ¦ [missing] ¦ range(2) ¦ namespace()`, " ¦ "), func(src string) any {
		e := evaluator{template: must(Parse("{{ [" + src + "] }}")), env: env, library: builtins, budget: newBudget()}
		return e.render().([]any)[0]
	})
	check := func(b *builtin, value any, args ...any) {
		defer func() {
			if r := recover(); r != nil && firstFailure([]any{r}) == nil {
				t.Errorf("%s on %#v with %#v: %v", b.name, value, args, r)
			}
		}()
		e := evaluator{template: &Template{mutates: true}, env: env, library: builtins, budget: newBudget()}
		e.steps = 1000
		e.invoke(b, e.own(value, owned), arguments{args: args})
	}
	for _, value := range values {
		for _, b := range implemented(builtins.filters, builtins.tests, builtins.functions, builtins.methodsOf(value)) {
			check(b, value)
			for _, first := range values {
				if check(b, value, first); len(b.params) < 2 && b.traits&moreArgs == 0 {
					continue
				}
				for _, second := range values {
					check(b, value, first, second)
				}
			}
		}
	}
}

func implemented(tables ...table) (all []*builtin) {
	for _, t := range tables {
		for _, name := range shortNames(t) {
			all = append(all, t[name])
		}
	}
	return all
}

func FuzzTemplate(f *testing.F) {
	for _, file := range caseFiles(f) {
		for _, c := range readCases(f, file) {
			f.Add(c.template())
		}
	}
	env := loadEnv(f, varsFile)
	before := repr(env.vars)
	f.Fuzz(func(t *testing.T, src string) { checkInvariants(t, src, env, before) })
}

// FuzzFilterInput fuzzes the small languages inside strings.
func FuzzFilterInput(f *testing.F) {
	f.Add("a1 b\n", `(?P<x>\d*)|$`)
	f.Add("%-5.2s {0:*^7} {x[a]}", `\g<0>\1`)
	f.Add("fd00::1/64", "-2")
	f.Add(`{"a": [1, "b: c"]}`, "1.2.3-rc.1")
	f.Add("https://u:p@[::1]:2379/?#", "2.5GB")
	template := must(Parse(`{{ [a | regex_replace(b, b), a | regex_findall(b), a | format(b), a.format(b, x=b), a | ipaddr(b),
		a | ipsubnet(b, 1), a | from_json, a | from_yaml | to_yaml, a | urlsplit, b | human_to_bytes, a | int(base=16), a | float,
		a is version(b, version_type='semver'), a is version(b), a.rsplit(b), a | indent(b)] | length }}`))
	f.Fuzz(func(t *testing.T, a, b string) {
		got, err := template.Eval(testEnv{dictOf(entry{"a", a}, entry{"b", b})})
		if got != int64(16) && !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("got %v, %v", got, err)
		}
	})
}
