package jinja

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

// A case file has one case on each line: a template, an arrow, and what ansible-core 2.19 made of it.
// That is Python's repr of the result, "undefined" or "error". In a template, ↵ is a line feed and ␍ a
// carriage return; one with no tag is an expression. We must refuse what is in unsupported.txt, and equal the rest.
const (
	arrow    = " ⇒ "
	varsFile = "testdata/ansible/vars.json"
	refused  = "unsupported"
)

type recordedCase struct {
	written, outcome string
	line             int
}

func (c recordedCase) template() string {
	if !IsTemplate(c.written) {
		return "{{ " + c.written + " }}"
	}
	return strings.NewReplacer("↵", "\n", "␍", "\r").Replace(c.written)
}

func caseFiles(t testing.TB) []string {
	t.Helper()
	files, err := filepath.Glob("testdata/ansible/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no case files: %v", err)
	}
	return files
}

func readCases(t testing.TB, file string) (cases []recordedCase) {
	t.Helper()
	for line := range strings.Lines(string(readFile(t, file))) {
		written, outcome, _ := strings.Cut(strings.TrimRight(line, "\r\n"), arrow)
		cases = append(cases, recordedCase{written, outcome, len(cases) + 1})
	}
	return cases
}

// outcome describes an evaluation as the case files do.
func outcome(v any, err error) string {
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return refused
	case isUndefined(Deferred(err)):
		return "undefined"
	case err != nil:
		return "error"
	}
	return repr(v)
}

func TestRecordedFromAnsible(t *testing.T) {
	env := loadEnv(t, varsFile)
	before := repr(env.vars)
	for _, file := range caseFiles(t) {
		for _, c := range readCases(t, file) {
			want := c.outcome
			if filepath.Base(file) == "unsupported.txt" {
				want = refused
			}
			v, err := evaluate(c.template(), env)
			if got := outcome(v, err); got != want && (got != refused || want != "error") {
				t.Errorf("%s:%d: %s\n got %s (%v)\nwant %s", file, c.line, c.written, got, err, want)
			}
			if repr(env.vars) != before {
				t.Fatalf("%s:%d: %s changed the variables", file, c.line, c.written)
			}
		}
	}
}
