package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/inventory"
)

// value is a setting's text and where it came from.
type value struct {
	text     string
	spelling string             // the flag, variable or key that set it; empty if nothing did
	pos      inventory.Position // no File for a flag or the environment
	base     string             // the folder that a relative path starts in
	variable bool
	secret   bool
}

func (v value) errorf(format string, args ...any) error {
	if v.pos.File == "" {
		return &inventory.Error{Pos: inventory.Position{File: v.spelling}, Err: fmt.Errorf(format, args...)}
	}
	return &inventory.Error{Pos: v.pos, Err: fmt.Errorf("%s: %w", v.spelling, fmt.Errorf(format, args...))}
}

// String is the value as an error may show it.
func (v value) String() string {
	if v.secret {
		return "the secret value"
	}
	return strconv.Quote(v.text)
}

func (v value) boolean(fallback bool) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(v.text)) {
	case "":
		return fallback, nil
	case "true", "yes", "on", "y", "t", "1":
		return true, nil
	case "false", "no", "off", "n", "f", "0":
		return false, nil
	}
	return false, v.errorf("%v is neither true nor false; write one of the two", v)
}

func (v value) number(fallback, least, most int) (int, error) {
	if v.text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(v.text))
	if err != nil || n < least || n > most {
		return 0, v.errorf("%v is not a whole number from %d to %d", v, least, most)
	}
	return n, nil
}

// list splits at commas. It is nil only if the setting is not set.
func (v value) list() []string {
	if v.spelling == "" {
		return nil
	}
	items := []string{}
	for item := range strings.SplitSeq(v.text, ",") {
		if item = unquote(strings.TrimSpace(item)); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (v value) path() string { return v.resolve(v.text) }

func (v value) resolve(path string) string {
	if path = expandPath(path); path == "" || v.base == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(v.base, path)
}

// words splits like Python's shlex.split, which is how Ansible reads arguments.
func (v value) words() ([]string, error) {
	var words []string
	var word strings.Builder
	var quote byte
	started := false
	for i := 0; i < len(v.text); i++ {
		switch c := v.text[i]; {
		case c == '\\' && i+1 < len(v.text) && (quote == 0 || quote == '"' && strings.IndexByte(`"\`, v.text[i+1]) >= 0):
			i++
			word.WriteByte(v.text[i])
			started = true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, started = c, true
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if started {
				words = append(words, word.String())
			}
			word.Reset()
			started = false
		default:
			word.WriteByte(c)
			started = true
		}
	}
	if quote != 0 {
		return nil, v.errorf("a quote is not closed; add the closing quote")
	}
	if started {
		words = append(words, word.String())
	}
	return words, nil
}

// scalarText returns what Ansible makes of a variable where it wants a string.
func scalarText(data any) (string, error) {
	switch data := data.(type) {
	case string:
		return data, nil
	case bool:
		return map[bool]string{true: "True", false: "False"}[data], nil
	case int64:
		return strconv.FormatInt(data, 10), nil
	case float64:
		text := strconv.FormatFloat(data, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return text, nil
	}
	return "", errors.New("the value is a list or a mapping; write it as one string")
}
