package resolve

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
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
		return errors.New("it holds a control character, such as a line break")
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Noncharacter_Code_Point, r) }):
		return errors.New("it is not valid UTF-8 text")
	}
	return nil
}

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
		label, s.Maximum = fmt.Sprintf("a whole number, %d or more", least), nil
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

func listOf(item kind) kind {
	return kind{"a list, each item " + item.label, func(data any) (any, error) {
		items, ok := data.([]any)
		// Kubespray's own defaults write some empty lists as {}.
		if entries, isMapping := data.(*inventory.Map); !ok && (!isMapping || entries.Len() > 0) {
			return nil, errKind
		}
		texts := make([]string, 0, len(items))
		for i, data := range items {
			// A template that has nothing to add leaves an empty item.
			if data == nil || data == "" {
				continue
			}
			if _, err := item.parse(data); err != nil {
				return nil, fmt.Errorf("item %d is not", i+1)
			}
			text, _ := scalar(data)
			texts = append(texts, text)
		}
		return texts, nil
	}, schema{Type: []string{"array"}, Items: item.schema.orTemplate()}}
}

// flattened also takes a single item, and lists within the list, as Ansible's flatten filter does.
func flattened(items kind) kind {
	return kind{items.label, func(data any) (any, error) {
		if _, isMapping := data.(*inventory.Map); isMapping {
			return items.parse(data)
		}
		return items.parse(flatten(data))
	}, schema{Type: []string{"array", "string"}}}
}

func flatten(data any) []any {
	items, isList := data.([]any)
	if !isList {
		return list(data)
	}
	flat := list()
	for _, item := range items {
		flat = append(flat, flatten(item)...)
	}
	return flat
}

// wordsOrListOf also takes the items as one string, with spaces between them.
func wordsOrListOf(item kind) kind {
	items := listOf(item)
	s := items.schema
	s.Type = []string{"array", "string"}
	return kind{items.label, func(data any) (any, error) {
		if text, ok := data.(string); ok {
			words := list()
			for word := range strings.FieldsSeq(text) {
				words = append(words, word)
			}
			data = words
		}
		return items.parse(data)
	}, s}
}

// mappingOf is a mapping that is handed on as it is, to end up in a YAML or TOML file.
func mappingOf(label string, fits func(value any) bool) kind {
	return kind{label, func(data any) (any, error) {
		entries, ok := data.(*inventory.Map)
		if !ok {
			return nil, errKind
		}
		for key, value := range entries.All() {
			if _, err := json.Marshal(rules.Native(value)); err != nil || !fits(value) {
				return nil, fmt.Errorf("the value of %q cannot be written", fmt.Sprint(key))
			}
		}
		return data, nil
	}, schema{Type: []string{"object"}}}
}

func isScalarOrList(data any) bool {
	if items, ok := data.([]any); ok {
		return !slices.ContainsFunc(items, func(item any) bool { return !isScalarOrList(item) })
	}
	_, ok := scalar(data)
	return ok
}

func tableOf(label, keyPattern string) kind {
	validKey := regexp.MustCompile(keyPattern)
	return kind{label, func(data any) (any, error) {
		entries, ok := data.(*inventory.Map)
		if !ok {
			return nil, errKind
		}
		texts := map[string]string{}
		for k, data := range entries.All() {
			key, _ := scalar(k)
			if !validKey.MatchString(key) {
				return nil, fmt.Errorf("the key %q is not a valid name", key)
			}
			text, err := anyText.parse(data)
			if err != nil {
				return nil, fmt.Errorf("the value of %s is not one line of text", key)
			}
			texts[key] = text.(string)
		}
		return texts, nil
	}, schema{Type: []string{"object"}}}
}
