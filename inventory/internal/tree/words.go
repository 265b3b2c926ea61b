package tree

import (
	"errors"
	"strings"
)

// ParseWords reads "a=1 b='x y'" into a mapping of strings. It also returns the
// words that assign nothing.
func ParseWords(s string) (mapping *Node, loose []string, err error) {
	words, err := splitWords(s)
	if err != nil {
		return nil, nil, err
	}
	var entries []Entry
	for _, word := range words {
		decoded, _ := unescape(word, false)
		name, value, ok := strings.Cut(decoded, "=")
		if !ok || name == "" {
			loose = append(loose, word)
			continue
		}
		entries = append(entries, Entry{Key: Key(name, 0, 0), Value: newString(unquote(strings.TrimSpace(value)))})
	}
	return newMap(entries), loose, nil
}

// splitWords splits at spaces outside quotes and templates, and keeps the quotes.
func splitWords(s string) ([]string, error) {
	var words []string
	var quote byte
	start, depth := 0, 0
	s += " "
	for i := 0; i < len(s); i++ {
		c, pair := s[i], s[i:min(i+2, len(s))]
		switch {
		case pair == `\"`, pair == `\'`:
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"', c == '\'':
			quote = c
		case pair == "{{", pair == "{%", pair == "{#":
			depth++
			i++
		case depth > 0 && (pair == "}}" || pair == "%}" || pair == "#}"):
			depth--
			i++
		case depth == 0 && (c == ' ' || c == '\n'):
			if i > start {
				words = append(words, s[start:i])
			}
			start = i + 1
		}
	}
	if quote != 0 || depth > 0 {
		return nil, errors.New("a quote or a template is not closed")
	}
	return words, nil
}

func unquote(s string) string {
	last := len(s) - 1
	if last > 0 && s[0] == s[last] && (s[0] == '"' || s[0] == '\'') && s[last-1] != '\\' {
		return s[1:last]
	}
	return s
}
