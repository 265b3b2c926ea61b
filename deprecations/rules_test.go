package deprecations

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
)

func TestRulesAreWellFormed(t *testing.T) {
	catalog := rules.Load()
	id := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	for _, r := range catalog.All {
		for problem, has := range map[string]bool{
			"a bad or repeated id":          !id.MatchString(r.ID) || catalog.ByID[r.ID] != r,
			"advice that is not a sentence": !strings.HasSuffix(r.Advice, "."),
			"no names or no release":        r.Kind != rules.Custom && (r.Names == nil || r.Since() == 0),
			"names and to that do not pair": (r.To != nil || r.Kind == rules.Rename) && len(r.To) != len(r.Names),
			"releases out of order":         r.Removed != 0 && r.Deprecated >= r.Removed,
			"an unknown effect":             r.EffectIn(rules.Next).Verb() == "",
			"several settings under with":   len(r.With) > 1,
		} {
			if has {
				t.Errorf("%s has %s", r.ID, problem)
			}
		}
		for name := range r.Harmless {
			if !slices.Contains(r.Names, name) {
				t.Errorf("%s has a harmless value for %s, which is none of its names", r.ID, name)
			}
		}
	}
}

// The table lists every name that Kubespray defined since v2.15 and no longer mentions.
func TestEveryRemovedVariableIsReported(t *testing.T) {
	var names []string
	var text strings.Builder
	for line := range strings.Lines(string(must(os.ReadFile("testdata/removed-variables.tsv"))(t))) {
		if name, _, _ := strings.Cut(line, "\t"); name != "name" {
			names = append(names, name)
			fmt.Fprintf(&text, "%s: x\n", name)
		}
	}
	files{"hosts.ini": defaultHosts, "group_vars/all.yml": text.String()}.enter(t)
	var reported []string
	for _, f := range check(t, here(), Options{}) {
		reported = append(reported, f.Name)
		if f.Severity == Error {
			t.Errorf("%s is an error, and would block a repair of etcd", f.Name)
		}
	}
	slices.Sort(names)
	slices.Sort(reported)
	equal(t, "reported names", reported, names)
}

func TestEveryRuleHasACase(t *testing.T) {
	var expected []byte
	for _, path := range append(must(filepath.Glob("testdata/scenarios/*.txtar"))(t), "testdata/rules.txtar") {
		expected = append(expected, must(os.ReadFile(path))(t)...)
	}
	for _, r := range rules.Load().All {
		if !regexp.MustCompile(`(?m)^(error|warning|info) ` + r.ID + ` `).Match(expected) {
			t.Errorf("no scenario breaks %s; add a line to testdata/rules.txtar", r.ID)
		}
	}
}

func TestRulesPage(t *testing.T) {
	var page strings.Builder
	page.WriteString(`# Deprecation rules

<!-- Generated from deprecations/internal/rules by "go test ./deprecations -update". -->

These are the rules of [etcdspray deprecations](deprecations.md). *Deprecated* and *Removed* are Kubespray
releases. *Today* is what Kubespray's master branch does with the old form.
`)
	for _, topic := range rules.Load().Topics {
		fmt.Fprintf(&page, "\n## %s\n\n", topic.Title)
		page.WriteString("| Rule | Old | New | Deprecated | Removed | Today | Advice |\n|---|---|---|---|---|---|---|\n")
		for _, r := range topic.Rules {
			today := string(r.EffectIn(rules.Next))
			if r.Since() == 0 || r.Kind == rules.Default {
				today = ""
			} else if r.RefusedIn != 0 {
				today += fmt.Sprintf("; %s refused it", r.RefusedIn)
			}
			row := fmt.Sprintf("| `%s` | %s | %s | %s | %s | %s | %s |\n",
				r.ID, oldForm(r), cmp.Or(quoted(r.To), r.New), release(r.Deprecated), release(r.Removed), today, r.Advice)
			page.WriteString(strings.NewReplacer("*", `\*`, "<", `\<`).Replace(row))
		}
	}
	golden(t, "../docs/deprecation-rules.md", page.String())
}

func oldForm(r *rules.Rule) string {
	switch {
	case r.Kind == rules.Default:
		return quoted(r.Names) + " unset: " + r.Old
	case r.Values != nil:
		return quoted(r.Names) + " set to " + quoted(r.Values)
	case r.Old != "" && r.Names != nil:
		return r.Old + ": " + quoted(r.Names)
	}
	return cmp.Or(r.Old, quoted(r.Names))
}

func quoted(words []string) string {
	if words == nil {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

func release(r rules.Release) string {
	if r == 0 {
		return ""
	}
	return r.String()
}
