package report

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/etcdspray/etcdspray/deprecations"
)

var update = flag.Bool("update", false, "rewrite the expected reports")

func sample() []deprecations.Finding {
	weave := func(name string, line int) deprecations.Finding {
		return deprecations.Finding{
			Rule: "weave", Severity: deprecations.Warning, Name: name, File: "my vars/all.yml", Line: line,
			Message: "Kubespray ignores " + name + ".", Source: name + ": \"`a` | b\x1b[2J\"",
			Hosts: strings.Fields("a b c d e f g"),
		}
	}
	return []deprecations.Finding{
		{Rule: "krew", Severity: deprecations.Info, Name: "krew_enabled", File: "/srv/addons.yml", Line: 1, Message: "It does no harm."},
		weave("weave_mtu", 3),
		{
			Rule: "conflict", Severity: deprecations.Error, Name: "type", File: "-e",
			Replacement: "type: <new>", Message: "A | B.", Unfixed: "it is given with -e",
		},
		weave("weave_port", 4),
	}
}

func render(t *testing.T, format string, findings []deprecations.Finding, options ...Option) string {
	t.Helper()
	var out strings.Builder
	if err := Findings(&out, format, findings, options...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestFormats(t *testing.T) {
	const diff = "--- addons.yml\n+++ addons.yml\n@@ -1 +0,0 @@\n-krew_enabled: false\n"
	fix := AfterFix(Fix{Fixed: sample()[:1], Paths: []string{"addons.yml"}, Diff: diff})
	notes := sample()
	for i := range notes {
		notes[i].Severity = deprecations.Info
	}
	for name, got := range map[string]string{
		"report.txt":   render(t, "text", sample()),
		"verbose.txt":  render(t, "text", sample(), Verbose(true)),
		"notes.txt":    render(t, "text", notes),
		"notes.md":     render(t, "markdown", notes),
		"report.json":  render(t, "json", sample()),
		"report.md":    render(t, "markdown", sample()),
		"report.sarif": render(t, "sarif", sample()),
		"fix.txt":      render(t, "text", sample()[2:3], fix),
		"fix.json":     render(t, "json", nil, fix),
		"fix.md":       render(t, "markdown", nil, fix),
	} {
		path := filepath.Join("testdata", name)
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(want), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if strings.Contains(got, "\x1b") {
			t.Errorf("%s has an escape character", name)
		}
	}
}

func TestNoFindings(t *testing.T) {
	for format, want := range map[string]string{
		"text": "No findings.", "markdown": "No findings.", "json": `"findings": []`, "sarif": `"results": []`,
	} {
		if got := render(t, format, nil); !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", format, got, want)
		}
	}
}

func TestUnknownFormat(t *testing.T) {
	if err := CheckFormat("xml"); err == nil || !strings.Contains(err.Error(), Formats) {
		t.Errorf("got %v, want the list of formats", err)
	}
}

func TestParagraphsWrapOnATerminal(t *testing.T) {
	w := &textWriter{width: 12}
	w.paragraph("one two three group_vars/all.yml:3 four")
	if got, want := w.out.String(), "  one two\n  three\n  group_vars/all.yml:3\n  four\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
