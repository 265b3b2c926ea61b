package resolve

import (
	"errors"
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

func (s scope) valueError(name, message string) error {
	return &rules.ValueError{Name: name, Definition: s.definition(s.host, name), Message: message}
}

// get resolves a variable and parses it by its kind. An unset variable gives nil.
func (s scope) get(name string) (any, error) {
	value, err := s.resolve(name)
	if err == nil || errors.Is(err, spec.ErrNoFacts) {
		return value, err
	}
	if v, known := variables()[name]; known && s.whyUnused(v) != "" {
		// A path is looked at even where it is not used, so it must not be empty.
		if fallback := s.defaultValue(v); fallback != nil || !strings.HasSuffix(name, "_dir") {
			return fallback, nil
		}
	}
	return nil, err
}

func (s scope) resolve(name string) (any, error) {
	v, known := variables()[name]
	def := s.definition(s.host, name)
	isPlainDefault := known && def == nil && v.isPlain()
	value, ok, err := s.lookup(name, isPlainDefault)
	if err != nil || !ok {
		return nil, err
	}
	if !known {
		return value.Data, nil
	}
	return s.cache.parse(v, value, def)
}

// lookup skips the resolver for a default that is not a template. That is most of what a worker reads.
func (s scope) lookup(name string, isPlainDefault bool) (inventory.Value, bool, error) {
	if isPlainDefault {
		data, ok, err := s.computedValue(s.host, name)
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

// firstText is the first of the variables that has a value.
func (s scope) firstText(names ...string) (string, error) {
	for _, name := range names {
		value, err := s.get(name)
		if err != nil {
			return "", err
		}
		if text, _ := scalar(value); text != "" {
			return text, nil
		}
	}
	return "", nil
}

func (s scope) isTrue(name string) (bool, error) {
	value, err := s.get(name)
	return value == true, err
}
