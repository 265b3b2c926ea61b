package inventory

import (
	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
	"github.com/etcdspray/etcdspray/inventory/internal/lookup"
)

// Lookup implements jinja.Env. What it returns is data, and is never templated.
func (f *frame) Lookup(plugin string, terms []any, options *jinja.Dict) ([]any, error) {
	if err := lookup.Check(plugin, options); err != nil {
		return nil, err
	}
	results := make([]any, len(terms))
	for i, term := range terms {
		var err error
		if results[i], err = f.lookUp(plugin, jinja.Text(term), options); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (f *frame) lookUp(plugin, term string, options *jinja.Dict) (any, error) {
	if plugin == "vars" {
		return f.lookUpVariable(term, options)
	}
	// A program or a new password may answer differently for each host.
	f.unshareable = f.unshareable || plugin == "pipe" || plugin == "password"
	controller := lookup.Controller{Keyring: f.inv.reader.keyring, AllowSideEffects: f.inv.reader.allowSideEffects}
	result, err := controller.Run(plugin, term, options)
	if err != nil {
		return nil, f.redactTerm(plugin, err)
	}
	f.secret = f.secret || result.Secret
	return result.Value, nil
}

func (f *frame) lookUpVariable(name string, options *jinja.Dict) (any, error) {
	if data, ok, err := f.Var(name); ok || err != nil {
		return data, err
	}
	if fallback, _ := options.Get("default"); fallback != nil {
		return fallback, nil
	}
	return nil, f.redactTerm("vars", &jinja.UndefinedError{Name: name})
}

// redactTerm hides a message that quotes a term which may be made from a secret.
func (f *frame) redactTerm(plugin string, err error) error {
	if !f.secret || plugin == "pipe" { // whose errors never quote the command
		return err
	}
	return &redactedError{err: err, instead: "the " + plugin + " lookup fails (the details could reveal a secret); check what it is given"}
}
