package resolve

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/etcdspray/etcdspray/inventory"
)

// shortestSecret leaves out values such as "host" or "true", which a vaulted file also holds.
const shortestSecret = 6

// secrets remembers the vaulted texts that have been read.
type secrets struct {
	mu    sync.Mutex
	texts map[string]bool
	// pattern matches any of the texts. It is made when it is needed.
	pattern *regexp.Regexp
}

func (s *secrets) add(data any) {
	switch v := data.(type) {
	case []any:
		for _, item := range v {
			s.add(item)
		}
	case *inventory.Map:
		for _, value := range v.All() {
			s.add(value)
		}
	case string:
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(v) >= shortestSecret && !s.texts[v] {
			s.texts[v] = true
			s.pattern = nil
		}
	}
}

// Redact masks every vaulted value that has gone into the cluster, however a file's format has escaped it.
func (s *Source) Redact(text string) string {
	s.secrets.mu.Lock()
	defer s.secrets.mu.Unlock()
	if len(s.secrets.texts) == 0 {
		return text
	}
	if s.secrets.pattern == nil {
		// The longest goes first, since one secret may begin with another.
		patterns := slices.SortedFunc(maps.Keys(s.secrets.texts), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		for i, secret := range patterns {
			patterns[i] = escapedPattern(secret)
		}
		s.secrets.pattern = regexp.MustCompile(strings.Join(patterns, "|"))
	}
	return s.secrets.pattern.ReplaceAllLiteralString(text, "(vaulted)")
}

// escapedPattern is a pattern for a text as a shell word, a unit, an environment file or JSON may hold it.
func escapedPattern(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		literal := regexp.QuoteMeta(string(r))
		switch {
		case r == '\'':
			literal = `(?:'\\''|')`
		case strings.ContainsRune("\\\"`$%", r):
			literal = `\\?` + literal + "{1,2}"
		case !unicode.IsPrint(r):
			literal = `(?:` + literal + `|\\u[[:xdigit:]]{4}|\\[a-z])`
		}
		pattern.WriteString(literal)
	}
	return pattern.String()
}

// holdsSecret reports whether data is made from a vaulted value.
func (s *Source) holdsSecret(data any) bool {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(data) == nil && s.Redact(text.String()) != text.String()
}
