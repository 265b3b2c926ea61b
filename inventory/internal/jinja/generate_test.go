package jinja

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

var placeholder = regexp.MustCompile(`\$[a-z]+`)

// generateTemplates expands testdata/grammar. Each line of it is a symbol and its alternatives, with ¦ between them.
// A symbol's first line holds those that end the recursion, and its later lines those that go deeper.
func generateTemplates(t testing.TB, seed uint64, count int) []string {
	t.Helper()
	shallow, deep := map[string][]string{}, map[string][]string{}
	for line := range strings.Lines(string(readFile(t, "testdata/grammar"))) {
		symbol, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if alternatives := strings.Split(rest, " ¦ "); shallow[symbol] == nil {
			shallow[symbol] = alternatives
		} else {
			deep[symbol] = append(deep[symbol], alternatives...)
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	var expand func(symbol string, depth int) string
	expand = func(symbol string, depth int) string {
		alternatives := shallow[symbol]
		if depth > 0 && deep[symbol] != nil && random.IntN(5) > 0 {
			alternatives = deep[symbol]
		}
		chosen := alternatives[random.IntN(len(alternatives))]
		return placeholder.ReplaceAllStringFunc(chosen, func(inner string) string { return expand(inner, depth-1) })
	}
	templates := make([]string, count)
	for i := range templates {
		templates[i] = strings.NewReplacer("↵", "\n", "␍", "\r", "␣", " ", "∅", "").Replace(expand("$template", 2+i%3))
	}
	return templates
}
