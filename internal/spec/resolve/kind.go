package resolve

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// kind is the type of a variable.
type kind struct {
	// label completes "must be ...", in messages and in the reference.
	label string
	// parse gives a bool, int64, time.Duration, string, []string or map[string]string.
	// It may return errKind to say only that the value is not of this kind.
	parse  func(data any) (any, error)
	schema schema
}

// booleanPattern spells out both cases, since JSON Schema has no flag to ignore them.
const booleanPattern = `^(true|True|TRUE|false|False|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|0|1)$`

var errKind = errors.New("wrong kind")

// scalar is the text that Ansible's templates would print for a value.
func scalar(data any) (string, bool) {
	switch v := data.(type) {
	case string:
		return v, true
	case bool:
		return strconv.FormatBool(v), true
	case int64:
		return strconv.FormatInt(v, 10), true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	}
	return "", false
}

// textKind is a kind whose values are scalars that parse accepts.
func textKind(label string, s schema, parse func(string) (any, error)) kind {
	return kind{label, func(data any) (any, error) {
		text, ok := scalar(data)
		if !ok {
			return nil, errKind
		}
		if err := checkLine(text); err != nil {
			return nil, err
		}
		return parse(text)
	}, s}
}

// checkLine refuses what systemd, docker or YAML would not take as one line of text.
func checkLine(text string) error {
	switch {
	case strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("it contains a control character, such as a line break")
	case !utf8.ValidString(text) || strings.ContainsFunc(text, isNoncharacter):
		return errors.New("it is not valid UTF-8 text")
	}
	return nil
}

func isNoncharacter(r rune) bool { return unicode.Is(unicode.Noncharacter_Code_Point, r) }

func validText(label string, valid func(string) bool) kind {
	return textKind(label, schema{Type: []string{"string"}}, func(text string) (any, error) {
		if !valid(text) {
			return nil, errKind
		}
		return text, nil
	})
}

// orNumber tells editors that YAML may read the text as a number.
func (k kind) orNumber() kind {
	k.schema.Type = []string{"string", "number"}
	return k
}

func matching(label, pattern string) kind {
	k := validText(label, regexp.MustCompile(pattern).MatchString).orNumber()
	k.schema.Pattern = pattern
	return k
}

func oneOf(values ...string) kind {
	k := validText("one of "+strings.Join(values, ", "), func(text string) bool { return slices.Contains(values, text) })
	k.schema = schema{Enum: values}
	return k
}

func integer(least, most int64) kind {
	label := fmt.Sprintf("a whole number from %d to %d", least, most)
	s := schema{Type: []string{"integer", "string"}, Pattern: `^-?[0-9]+$`, Minimum: &least, Maximum: &most}
	if most == math.MaxInt64 {
		label = fmt.Sprintf("a whole number, %d or more", least)
		s.Maximum = nil
	}
	return textKind(label, s, func(text string) (any, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < least || n > most {
			return nil, errKind
		}
		return n, nil
	})
}

func atLeast(least int64) kind { return integer(least, math.MaxInt64) }
