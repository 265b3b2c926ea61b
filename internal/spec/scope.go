package spec

import (
	"errors"
	"fmt"

	"github.com/etcdspray/etcdspray/inventory"
)

// scope is a Source as one host sees it.
type scope struct {
	*Source
	host string
}

func (s scope) isSet(name string) bool { return s.definition(s.host, name) != nil }

// invalidError is a value that is not of its variable's kind.
type invalidError struct {
	name string
	def  *inventory.Definition
	text string
}

func (e *invalidError) Error() string { return e.text }

// get resolves a variable and parses it by its kind. An unset variable gives nil.
func (s scope) get(name string) (any, error) {
	value, ok, err := s.vars.Lookup(s.host, name)
	if err != nil || !ok {
		return nil, err
	}
	if value.Secret {
		s.secrets.add(value.Data)
	}
	v, known := variables()[name]
	if !known {
		return value.Data, nil
	}
	return v.parse(value.Data, value.Secret, func() *inventory.Definition { return s.definition(s.host, name) })
}

func (v variable) parse(data any, secret bool, definition func() *inventory.Definition) (any, error) {
	if v.value == nil && v.derived == "" && (data == nil || data == "") {
		return nil, nil
	}
	parsed, err := v.kind.parse(data)
	if err == nil {
		return parsed, nil
	}
	def := definition()
	text := fmt.Sprintf("%s must be %s", v.name, v.kind.label)
	if shown, ok := scalar(data); data == nil {
		text += ", but it is empty"
	} else if _, isNumber := data.(float64); isNumber && def != nil && !secret {
		text += ", not " + def.Text
	} else if ok && !secret {
		text += fmt.Sprintf(", not %.80q", shown)
	}
	if !errors.Is(err, errKind) {
		text += ": " + err.Error()
	}
	return nil, &invalidError{v.name, def, text}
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
