package edit

import (
	"regexp"
	"strings"
	"testing"
)

func parse(t *testing.T, text string) *Document {
	t.Helper()
	doc, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

// change applies an edit to the first definition of old.
func change(t *testing.T, syntax Syntax, text string, edit func(*Entry) []Edit) string {
	t.Helper()
	doc := parse(t, text)
	for n := 1; n <= doc.Len(); n++ {
		if entry, err := doc.Entry(syntax, n, 1, "old"); err == nil {
			out, err := doc.Apply(edit(entry))
			if err != nil {
				t.Fatal(err)
			}
			return string(out)
		}
	}
	t.Fatalf("no entry in %q", text)
	return ""
}

type example struct {
	syntax        Syntax
	before, after string
}

func TestDelete(t *testing.T) {
	for _, c := range []example{
		{YAML, "a: 1\nold: x\nb: 2\n", "a: 1\nb: 2\n"},
		{YAML, "\ufeffold: x\r\nb: 2\r\n", "\ufeffb: 2\r\n"},
		{YAML, "a: 1\rold: x\rb: 2\r", "a: 1\rb: 2\r"},
		{YAML, "a: 1\nold: x", "a: 1\n"},
		{YAML, "v:\n  old: x  # why\n  b: 2\n", "v:\n  b: 2\n"},
		{YAML, "# above\r\nold: false # (disabled)\r\n# below\r\n", "# above\r\n# below\r\n"},
		{YAML, "old: # why\n- a # first\n- b # last\nb: 2\n", "b: 2\n"},
		{YAML, "h: {\n  old: x, # why\n  b: 2\n}\n", "h: {\n  b: 2\n}\n"},
		{YAML, "'old': \"a # b\"\nb: 2\n", "b: 2\n"},
		{YAML, "old:\n  a: 1\n  # note\n  b: 2\n\n# next\nb: 2\n", "# note\n\n# next\nb: 2\n"},
		{YAML, "old:\n- a\n- b\nb: 2\n", "b: 2\n"},
		{YAML, "old: [a,\n  ']']\nb: 2\n", "b: 2\n"},
		{YAML, "old: >-\n  text\nb: 2\n", "b: 2\n"},
		{YAML, "old:\nb: 2\n", "b: 2\n"},
		{YAML, "a: x,y,\nold: p,q\n", "a: x,y,\n"},
		{YAML, "bold: 1\nold: 2\n", "bold: 1\n"},
		{YAML, "h: {old: x, b: 2}\n", "h: {b: 2}\n"},
		{YAML, "h: {a: 1, old: x}\n", "h: {a: 1}\n"},
		{YAML, "h: {old: x}\n", "h: {}\n"},
		{YAML, "{\n  \"a\": 1,\n  \"old\": false\n}\n", "{\n  \"a\": 1\n}\n"},
		{YAML, "{\n  \"old\": false,\n  \"a\": 1\n}\n", "{\n  \"a\": 1\n}\n"},
		{INIVars, "[all:vars]\nold = a b\nb=2\n", "[all:vars]\nb=2\n"},
		{INIVars, "old=False # why\n", ""},
		{INIHost, "h a=1 old='x y' b=2 # c\n", "h a=1 b=2 # c\n"},
		{INIHost, "h \"old=x y\"\r\n", "h\r\n"},
	} {
		if got := change(t, c.syntax, c.before, (*Entry).Delete); got != c.after {
			t.Errorf("%q became %q, want %q", c.before, got, c.after)
		}
	}
}

func TestRewrite(t *testing.T) {
	dropV := func(e *Entry) []Edit {
		edits, err := e.Rewrite(func(s string) string { return strings.TrimPrefix(s, "v") })
		if err != nil {
			t.Error(err)
		}
		return append(edits, e.Rename("new"))
	}
	for _, c := range []example{
		{YAML, "old:   v1.2.3  # why\n", "new:   1.2.3  # why\n"},
		{YAML, "\"old\": 'v1.30'\n", "\"new\": '1.30'\n"},
		{YAML, "old: v1.30\n", "new: \"1.30\"\n"},
		{YAML, "old: v{{ x }}\n", "new: \"{{ x }}\"\n"},
		{YAML, "old: &a !!str v1.2.3\n", "new: &a !!str 1.2.3\n"},
		{YAML, "h: {old: v1.2.3, b: 2}\n", "h: {new: 1.2.3, b: 2}\n"},
		{YAML, "\xff\xfeo\x00l\x00d\x00:\x00 \x00v\x00x\x00", "\xff\xfen\x00e\x00w\x00:\x00 \x00x\x00"},
		{YAML, "# café\nold: vx\n", "# café\nnew: x\n"},
		{INIVars, "old = v1.30\n", "new = \"1.30\"\n"},
		{INIVars, "old=vx # why\r\n", "# why\r\nnew=x\r\n"},
		{INIVars, "old='v1.30' # why\n", "new='1.30' # why\n"},
		{INIHost, "h old=v1.2.3 b=2\n", "h new=1.2.3 b=2\n"},
		{INIHost, "h old=v1.30\n", "h new='\"1.30\"'\n"},
		{INIHost, "h old=\"v1.30\"\n", "h new=\"'1.30'\"\n"},
	} {
		if got := change(t, c.syntax, c.before, dropV); got != c.after {
			t.Errorf("%q became %q, want %q", c.before, got, c.after)
		}
	}
}

func TestRewriteRefusesWhatIsNotWrittenOut(t *testing.T) {
	for _, text := range []string{"old: *alias\n", "old: |\n  v1\n", "old: [v1]\n", "old:\n"} {
		change(t, YAML, text, func(e *Entry) []Edit {
			if _, err := e.Rewrite(strings.ToUpper); err == nil {
				t.Errorf("%q was rewritten", text)
			}
			return nil
		})
	}
}

func TestReplaceStaysWithinTheValue(t *testing.T) {
	word := regexp.MustCompile(`\b(x)\b`)
	got := change(t, YAML, "a: x\nold:\n  - y\n  - x\nb: x\n", func(e *Entry) []Edit {
		if line, _ := e.Find(word); line != 4 {
			t.Errorf("found on line %d, want 4", line)
		}
		return e.Replace(word, "z")
	})
	if want := "a: x\nold:\n  - y\n  - z\nb: x\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAppend(t *testing.T) {
	for before, want := range map[string]string{"": "b\n", "a": "a\nb\n", "a\r\n": "a\r\nb\r\n"} {
		doc := parse(t, before)
		if got, _ := doc.Apply([]Edit{doc.Append("b")}); string(got) != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}
