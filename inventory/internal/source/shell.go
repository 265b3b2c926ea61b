package source

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
)

type word struct {
	text   string
	column int // in characters, from 1
}

// splitShell splits a host line as Python's shlex does. Unlike in a shell, "#"
// starts a comment even in the middle of a word.
func splitShell(line string) ([]word, error) {
	var words []word
	runes := []rune(line)
	for i := 0; i < len(runes) && runes[i] != '#'; {
		if runes[i] == ' ' || runes[i] == '\t' {
			i++
			continue
		}
		unquoted, length, err := shellWord(runes[i:])
		if err != nil {
			return nil, err
		}
		words = append(words, word{text: unquoted, column: i + 1})
		i += length
	}
	return words, nil
}

func shellWord(runes []rune) (unquoted string, length int, err error) {
	var b strings.Builder
	var quote rune
	for i := 0; i < len(runes); i++ {
		switch r := runes[i]; {
		case r == '\\' && quote != '\'':
			if i++; i == len(runes) {
				return "", 0, errors.New("the line ends in a backslash; a host and its variables must be on one line")
			}
			if quote == '"' && runes[i] != '"' && runes[i] != '\\' {
				b.WriteRune(r)
			}
			b.WriteRune(runes[i])
		case r == quote:
			quote = 0
		case quote != 0:
			b.WriteRune(r)
		case r == '"', r == '\'':
			quote = r
		case r == ' ', r == '\t', r == '#':
			return b.String(), i, nil
		case invisible(r):
			return "", 0, invisibleError(r)
		default:
			b.WriteRune(r)
		}
	}
	if quote != 0 {
		return "", 0, fmt.Errorf("the quote %c is not closed", quote)
	}
	return b.String(), len(runes), nil
}

// invisible reports what comes along when text is pasted from a web page, and
// would silently become part of a name.
func invisible(r rune) bool { return !unicode.IsPrint(r) }

func invisibleError(r rune) error {
	return fmt.Errorf("found the invisible character %U, perhaps pasted from a web page; delete it or type a plain space", r)
}

// checkVisible refuses a host's or group's name that is not what it looks like.
func checkVisible(name string, line int) error {
	for _, r := range name {
		if invisible(r) {
			return &input.Error{Line: line, Err: invisibleError(r)}
		}
	}
	return nil
}
