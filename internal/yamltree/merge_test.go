package yamltree

import (
	"testing"

	"go.yaml.in/yaml/v3"
)

func tree(t *testing.T, text string) *yaml.Node {
	t.Helper()
	roots, err := Documents([]byte(text))
	if err != nil || len(roots) != 1 {
		t.Fatalf("%s: %v", text, err)
	}
	return roots[0]
}

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct{ base, own, next, forced, want string }{
		"a change is taken":        {"{a: 1, b: 1}", "{a: 1, b: 1}", "{a: 2, c: 1}", "", "{a: 2, c: 1}"},
		"an edit stays":            {"{a: 1, b: 1}", "{a: 7, d: 1}", "{a: 2, b: 1}", "", "{a: 7, d: 1}"},
		"flags go by name":         {"{c: [--a=1, --b=1]}", "{c: [x, --h=1, --a=1, --b=1]}", "{c: [--a=2]}", "", "{c: [x, --h=1, --a=2]}"},
		"a forced flag wins":       {"{c: [--a=1]}", "{c: [--a=7, --a=8]}", "{c: [--a=2]}", "c/--a", "{c: [--a=2]}"},
		"a forced flag comes back": {"{c: [x, --a=1]}", "{c: [x]}", "{c: [x, --a=1]}", "c/--a", "{c: [x, --a=1]}"},
		"a repeat stays":           {"{c: [--a=1]}", "{c: [--a=1, --a=8]}", "{c: [--a=2]}", "", "{c: [--a=2, --a=8]}"},
		"items go by name": {
			"{v: [{name: a, p: 1}]}", "{v: [{name: h}, {name: a, p: 1, q: 1}]}", "{v: [{name: a, p: 2}, {name: b}]}", "",
			"{v: [{name: h}, {name: a, p: 2, q: 1}, {name: b}]}",
		},
		"an edited item is kept whole": {"{v: [{name: a, p: 1}]}", "{v: [{name: a, p: 7}]}", "{v: []}", "", "{v: [{name: a, p: 7}]}"},
		"a list that only own has":     {"{a: 1}", "{a: 1, env: [{name: A}, {name: B}]}", "{a: 1}", "env/A", "{a: 1, env: [{name: B}]}"},
		"a list that is gone":          {"{a: 1, env: [{name: A}]}", "{a: 1, env: [{name: A}]}", "{a: 1}", "", "{a: 1}"},
		"nameless items are one value": {"{t: [{k: 1}]}", "{t: [{k: 1}]}", "{t: [{k: 2}]}", "", "{t: [{k: 2}]}"},
	} {
		got := Merge(tree(t, c.base), tree(t, c.own), tree(t, c.next), c.forced)
		if !Equal(got, tree(t, c.want)) {
			text, _ := Encode(got)
			t.Errorf("%s: got %s, want %s", name, text, c.want)
		}
	}
}

func TestSame(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"a: [x]\nb: 1", `{"b": 1, "a": ["x"]}`, true},
		{"a: 1", "a: 1\nb: 1", false},
		{"a: 1", `a: "1"`, false},
		{"plain text", "other text", false},
		{"a: 1", "", false},
	} {
		if Same([]byte(c.a), []byte(c.b)) != c.want {
			t.Errorf("%q and %q are the same: want %t", c.a, c.b, c.want)
		}
	}
}
