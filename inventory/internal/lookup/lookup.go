// Package lookup implements the lookups that reach outside the inventory: env,
// file, pipe and password.
package lookup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/etcdspray/etcdspray/inventory/internal/command"
	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
	"github.com/etcdspray/etcdspray/inventory/internal/vault"
)

const offline = "offline commands never do that; give the value with -e instead"

// A refusal is a failure where Ansible might have succeeded. errors='ignore' must
// not turn it into a different value, so it matches errors.ErrUnsupported.
type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{r.error, errors.ErrUnsupported} }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// Controller is the machine that lookups run on. Relative paths start from the
// working directory.
type Controller struct {
	Keyring          *vault.Keyring
	AllowSideEffects bool
}

// A Result is what a lookup gives for one term.
type Result struct {
	Value  any
	Secret bool
}

// Check refuses an unknown lookup, and options that would be silently ignored.
func Check(plugin string, options *jinja.Dict) error {
	known, ok := map[string][]string{
		"env":      {"default"},
		"file":     {"lstrip", "rstrip"},
		"password": {"length", "chars"},
		"pipe":     {},
		"vars":     {"default"},
	}[plugin]
	if !ok {
		return refuse("the lookup %q is not supported; only env, file, password, pipe and vars are", plugin)
	}
	for _, key := range options.Keys() {
		if name := jinja.Text(key); !slices.Contains(known, name) {
			return refuse("the option %q of the %s lookup is not supported", name, plugin)
		}
	}
	return nil
}

// Run looks up one term, with a plugin other than vars that Check has accepted.
func (c Controller) Run(plugin, term string, options *jinja.Dict) (Result, error) {
	switch plugin {
	case "file":
		return c.file(term, options)
	case "pipe":
		return c.pipe(term)
	case "password":
		return c.password(term, options)
	}
	return env(term, options), nil
}

func env(term string, options *jinja.Dict) Result {
	name, _, _ := strings.Cut(strings.TrimSpace(term), " ")
	if value, ok := os.LookupEnv(name); ok {
		return Result{Value: value}
	}
	if fallback, ok := options.Get("default"); ok {
		return Result{Value: fallback}
	}
	return Result{Value: ""}
}

func (c Controller) file(term string, options *jinja.Dict) (Result, error) {
	path := input.ExpandHome(term)
	if inFiles := filepath.Join("files", path); !filepath.IsAbs(path) && exists(inFiles) {
		path = inFiles
	}
	data, err := input.ReadFile(path)
	if err != nil {
		return Result{}, fileError("file", path, err)
	}
	secret := vault.IsEncrypted(string(data))
	if secret {
		if data, err = c.Keyring.Decrypt(string(data)); err != nil {
			return Result{}, refusal{fileError("file", path, err)}
		}
	}
	content := string(data)
	if strip, ok := options.Get("lstrip"); ok && jinja.Truthy(strip) {
		content = strings.TrimLeftFunc(content, unicode.IsSpace)
	}
	if strip, ok := options.Get("rstrip"); !ok || jinja.Truthy(strip) {
		content = trimEnd(content)
	}
	return Result{Value: content, Secret: secret}, nil
}

func (c Controller) pipe(term string) (Result, error) {
	if !c.AllowSideEffects {
		return Result{}, refuse("the pipe lookup would run a command, and %s", offline)
	}
	out, err := command.Output("/bin/sh", "-c", term)
	if err != nil {
		return Result{}, fmt.Errorf("the command of the pipe lookup failed: %w", err)
	}
	return Result{Value: trimEnd(string(out))}, nil
}

func trimEnd(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func fileError(plugin, path string, err error) error {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = onPath.Err
	}
	return fmt.Errorf("%s lookup: %s: %w", plugin, path, err)
}
