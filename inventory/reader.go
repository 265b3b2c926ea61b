package inventory

import (
	"bytes"
	"errors"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
	"github.com/etcdspray/etcdspray/inventory/internal/vault"
)

var errLocked = errors.New("not decrypted yet")

// reader is the inventory's access to the controller: its files, its vault
// passwords, and permission to run commands there.
type reader struct {
	readFile         func(path string) ([]byte, error)
	keyring          *vault.Keyring
	allowSideEffects bool
}

func newReader(options Options) *reader {
	r := &reader{readFile: options.ReadFile, allowSideEffects: options.AllowSideEffects}
	if r.readFile == nil {
		r.readFile = input.ReadFile
	}
	r.keyring = vault.NewKeyring(options.secrets)
	return r
}

// text reads a file. Without decrypt, an encrypted one gives errLocked.
// A file that cannot be decoded is returned as it is, with the error.
func (r *reader) text(path string, decrypt bool) (string, origin, error) {
	from := origin{file: path}
	data, err := r.readFile(path)
	if err != nil {
		return "", from, err
	}
	if len(data) > input.MaxSize {
		return "", from, input.ErrTooLarge
	}
	if bytes.HasPrefix(data, []byte("\x00GITCRYPT")) {
		return "", from, errors.New("the file is encrypted with git-crypt; run git-crypt unlock")
	}
	src, err := input.Decode(data)
	if err != nil {
		return string(data), from, err
	}
	from.encrypted = vault.IsEncrypted(src)
	if !from.encrypted {
		return src, from, nil
	}
	if !decrypt {
		return "", from, errLocked
	}
	if data, err = r.keyring.Decrypt(src); err == nil {
		src, err = input.Decode(data)
	}
	return src, from, err
}

// variables reads a YAML or JSON file of variables.
func (r *reader) variables(path string, scope Scope, owner string, decrypt bool) ([]*Definition, []Warning, error) {
	src, from, err := r.text(path, decrypt)
	if err != nil {
		return nil, nil, inFile(path, err)
	}
	return parseVariables(src, from, scope, owner)
}

func parseVariables(src string, from origin, scope Scope, owner string) ([]*Definition, []Warning, error) {
	doc, err := tree.ParseYAML(src)
	if err != nil {
		problem := inFile(from.file, err)
		problem.Pos = from.at(problem.Pos.Line)
		return nil, nil, problem
	}
	if !doc.Root.HoldsVariables() {
		pos := from.at(doc.Root.Line)
		return nil, nil, errorAt(pos, `expected variables, each written "name: value", but found %s`, doc.Root.Describe())
	}
	warnings := from.warnings(append(doc.Warnings, oddNames(doc.Root.Entries)...))
	return from.define(scope, owner, doc.Root.Entries), warnings, nil
}
