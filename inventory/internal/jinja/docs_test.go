package jinja

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/pyregexp"
)

const manual = "../../../docs/templates.md"

// shortNames returns the sorted names of what t implements, without those that name a collection.
func shortNames(t table) (names []string) {
	for name, b := range t {
		if b.run != nil && !strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func TestManualListsTheBuiltins(t *testing.T) {
	text, quoted := string(readFile(t, manual)), regexp.MustCompile("`([^`]+)`")
	for heading, implemented := range map[string]table{
		"Filters": builtins.filters, "Tests": builtins.tests, "Functions": builtins.functions,
		"String methods": builtins.stringMethods, "List methods": builtins.listMethods, "Dict methods": builtins.dictMethods,
	} {
		_, section, _ := strings.Cut(text, "### "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n#")
		listed := transform(quoted.FindAllStringSubmatch(section, -1), func(m []string) string { return m[1] })
		if slices.Sort(listed); !slices.Equal(listed, shortNames(implemented)) {
			t.Errorf("%s:\nthe manual has %s\nthe code has   %s", heading, listed, shortNames(implemented))
		}
	}
}

func TestManualStatesTheLimits(t *testing.T) {
	text := string(readFile(t, manual))
	for _, limit := range []string{
		fmt.Sprint(MaxSourceBytes>>20, " MiB"), fmt.Sprint(MaxNesting, " levels"), fmt.Sprint(MaxSteps/1e6, " million"),
		fmt.Sprint(MaxValueBytes>>20, " MiB"), fmt.Sprint(MaxWorkBytes>>20, " MiB"), fmt.Sprint(pyregexp.MaxPatternBytes>>10, " KiB"),
	} {
		if !strings.Contains(text, "| "+limit+" |") {
			t.Errorf("the manual lacks the limit %s", limit)
		}
	}
}
