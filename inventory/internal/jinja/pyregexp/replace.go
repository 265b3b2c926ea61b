package pyregexp

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var (
	groupReference = regexp.MustCompile(`^\\(?:g<(\w+)>|([1-9]\d?))`)
	octalEscape    = regexp.MustCompile(`^\\(0|[0-7]{3})`)
)

// Replacement is the second argument of Python's re.sub.
type Replacement []piece

// piece is text and then, unless group is negative, a group.
type piece struct {
	text  string
	group int
}

// Group returns the number of the group that has the given number or name.
func (re *Regexp) Group(name string) (int, error) {
	group, err := strconv.Atoi(name)
	if err != nil {
		group = re.usual.anywhere.SubexpIndex(name)
	}
	if group < 0 || group > re.Groups() {
		return 0, errors.New("the regular expression lacks a group that is referred to")
	}
	return group, nil
}

// Replacement parses text with escapes such as \1, \g<name> and \n.
func (re *Regexp) Replacement(text string) (Replacement, error) {
	var r Replacement
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 {
			return append(r, piece{text, -1}), nil
		}
		p, length, err := re.escape(text[i:])
		if err != nil {
			return nil, err
		}
		r, text = append(r, piece{text[:i] + p.text, p.group}), text[i+length:]
	}
}

func (re *Regexp) escape(s string) (p piece, length int, err error) {
	const letters, meanings = `abfnrtv\`, "\a\b\f\n\r\t\v\\"
	if octalEscape.MatchString(s) {
		return p, 0, unsupportedError("an octal escape in the replacement")
	}
	if m := groupReference.FindStringSubmatch(s); m != nil {
		p.group, err = re.Group(m[1] + m[2])
		return p, len(m[0]), err
	}
	if len(s) > 1 {
		if i := strings.IndexByte(letters, s[1]); i >= 0 {
			return piece{meanings[i : i+1], -1}, 2, nil
		}
		if lower := s[1] | 0x20; lower < 'a' || lower > 'z' {
			return piece{`\`, -1}, 1, nil
		}
	}
	return p, 0, errors.New("the replacement has a bad backslash escape")
}

// Expand calls write with each piece of the replacement for m.
func (r Replacement) Expand(m Match, write func(string)) {
	for _, p := range r {
		if write(p.text); p.group >= 0 {
			text, _ := m.Group(p.group)
			write(text)
		}
	}
}
