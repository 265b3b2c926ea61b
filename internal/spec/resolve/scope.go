package resolve

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// scope is a Source as one host sees it.
type scope struct {
	*Source
	host string
}

func (s scope) isSet(name string) bool { return s.definition(s.host, name) != nil }

// get resolves a variable and parses it by its kind. An unset variable gives nil.
func (s scope) get(name string) (any, error) {
	value, err := s.resolve(name)
	if err == nil || errors.Is(err, spec.ErrNoFacts) {
		return value, err
	}
	if v, known := variables()[name]; known && s.whyUnused(v) != "" {
		// A path is looked at even where it is not used, so it must not be empty.
		if fallback := s.fallBack(v); fallback != nil || !strings.HasSuffix(name, "_dir") {
			return fallback, nil
		}
	}
	return nil, err
}

func (s scope) resolve(name string) (any, error) {
	v, known := variables()[name]
	def := s.definition(s.host, name)
	value, ok, err := s.lookup(name, known && def == nil && v.isPlain())
	if err != nil || !ok {
		return nil, err
	}
	if !known {
		return value.Data, nil
	}
	return s.memo.parse(v, value, def)
}

// lookup passes the resolver by for a default that is no template. That is most of what a worker reads.
func (s scope) lookup(name string, isPlainDefault bool) (inventory.Value, bool, error) {
	if isPlainDefault {
		data, ok, err := s.aboveInventory(s.host, name)
		if !ok {
			data = variables()[name].value
		}
		return inventory.Value{Data: data}, data != nil, err
	}
	value, ok, err := s.vars.Lookup(s.host, name)
	if value.Secret {
		s.secrets.add(value.Data)
	}
	return value, ok, err
}

func (v variable) parse(data any, secret bool, def *inventory.Definition) (any, error) {
	if v.mayBeEmpty() && (data == nil || data == "") {
		return nil, nil
	}
	parsed, err := v.kind.parse(data)
	if err == nil {
		return parsed, nil
	}
	text := fmt.Sprintf("%s must be %s", v.name, v.kind.label)
	// The cause, too, may quote a part of the value.
	if !secret && (def == nil || !def.Secret) {
		text += instead(data, def)
		if !errors.Is(err, errKind) {
			text += ": " + err.Error()
		}
	}
	return nil, &rules.ValueError{Name: v.name, Definition: def, Message: text}
}

var credentials = regexp.MustCompile(`(?s)^(\s*\w+://)?.*@|(\?)\S+=.*`)

// instead says what a wrong value is, without the password or the token of a URL.
func instead(data any, def *inventory.Definition) string {
	if data == nil {
		return ", but it is empty"
	}
	if _, isNumber := data.(float64); isNumber && def != nil && !strings.Contains(def.Text, "{") {
		return ", not " + def.Text
	}
	if text, ok := scalar(data); ok {
		if strings.ContainsAny(text, ":/") {
			text = credentials.ReplaceAllString(text, "$1$2...")
		}
		return fmt.Sprintf(", not %.80q", text)
	}
	return ""
}

// into maps variables to where their text goes.
type into map[string]*string

func (s scope) texts(targets into) error {
	for name, target := range targets {
		value, err := s.get(name)
		if err != nil {
			return err
		}
		*target, _ = scalar(value)
	}
	return nil
}

// firstText is the first of the variables that has a value.
func (s scope) firstText(names ...string) (string, error) {
	for _, name := range names {
		var text string
		if err := s.texts(into{name: &text}); err != nil || text != "" {
			return text, err
		}
	}
	return "", nil
}

func (s scope) isTrue(name string) (bool, error) {
	value, err := s.get(name)
	return value == true, err
}
