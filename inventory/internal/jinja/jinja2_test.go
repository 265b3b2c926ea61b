package jinja

import (
	"encoding/json"
	"errors"
	"os"
	"testing"
)

// testEnv has fixed variables, and the lookups list and vars.
type testEnv struct{ vars *Dict }

func (env testEnv) Var(name string) (any, bool, error) {
	v, ok := env.vars.Get(name)
	return v, ok, nil
}

func (env testEnv) Lookup(plugin string, terms []any, _ *Dict) ([]any, error) {
	switch plugin {
	case "list":
		return terms, nil
	case "vars":
		values := make([]any, len(terms))
		for i, term := range terms {
			var ok bool
			if values[i], ok = env.vars.Get(term); !ok {
				return nil, &UndefinedError{Name: Text(term)}
			}
		}
		return values, nil
	case "file":
		return nil, os.ErrNotExist
	}
	return nil, errors.ErrUnsupported
}

func evaluate(src string, env Env) (any, error) {
	template, err := Parse(src)
	if err != nil {
		return nil, err
	}
	return template.Eval(env)
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(t testing.TB, text []byte) any {
	t.Helper()
	v, err := evaluate("{{ text | from_json }}", testEnv{dictOf(entry{"text", string(text)})})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func loadEnv(t testing.TB, path string) testEnv {
	t.Helper()
	return testEnv{decode(t, readFile(t, path)).(*Dict)}
}

func repr(v any) string { return unlimited().repr(v) }

// TestJinja2 checks results recorded from Jinja2 3.1.6.
func TestJinja2(t *testing.T) {
	env := loadEnv(t, "testdata/jinja2/vars.json")
	var cases []struct {
		Src               string
		Expression, Error bool
		Want              json.RawMessage
	}
	if err := json.Unmarshal(readFile(t, "testdata/jinja2/cases.json"), &cases); err != nil || len(cases) != 90 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		src := c.Src
		if c.Expression {
			// Only in a statement does Ansible leave backslashes their meaning in Jinja.
			src = "{% set result = " + src + " %}{{ result }}"
		}
		got, err := evaluate(src, env)
		if (err != nil) != c.Error || err == nil && repr(got) != repr(decode(t, c.Want)) {
			t.Errorf("%s = %s, %v; want %s", c.Src, repr(got), err, c.Want)
		}
	}
}
