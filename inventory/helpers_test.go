package inventory_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/etcdspray/etcdspray/inventory"
)

// writeFiles makes files that start with "#!" executable.
func writeFiles(t testing.TB, dir string, files []txtar.File) {
	t.Helper()
	for _, f := range files {
		name, target, isLink := strings.Cut(f.Name, " -> ")
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(string(f.Data), "#!") {
			mode = 0o755
		}
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if isLink {
			check(t, os.Symlink(target, path))
		} else {
			check(t, os.WriteFile(path, f.Data, mode))
		}
	}
}

// enter writes a txtar archive into a new working directory.
func enter(t *testing.T, archive string) {
	t.Helper()
	t.Chdir(t.TempDir())
	writeFiles(t, ".", txtar.Parse([]byte(archive)).Files)
}

// load loads the file "hosts" of a txtar archive.
func load(t *testing.T, archive string, extraVars ...string) *inventory.Inventory {
	t.Helper()
	enter(t, archive)
	return mustLoad(t, inventory.Options{Sources: []string{"hosts"}, ExtraVars: extraVars, VaultSecrets: testSecrets})
}

func mustLoad(t testing.TB, options inventory.Options) *inventory.Inventory {
	t.Helper()
	inv, err := inventory.Load(options)
	check(t, err)
	return inv
}

func testSecrets() ([]inventory.VaultSecret, error) {
	return []inventory.VaultSecret{{Password: []byte("one")}, {ID: "prod", Password: []byte("two")}}, nil
}

func lookUp(t *testing.T, r *inventory.Resolver, host, name string) inventory.Value {
	t.Helper()
	value, ok, err := r.Lookup(host, name)
	if err != nil || !ok {
		t.Fatalf("Lookup(%s, %s) = %v, %v", host, name, ok, err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func toJSON(t testing.TB, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	check(t, err)
	return string(data)
}

// wantError expects an *inventory.Error at pos that says text and keeps "hunter2" secret.
func wantError(t *testing.T, err error, pos, text string) {
	t.Helper()
	problem, ok := errors.AsType[*inventory.Error](err)
	if !ok || problem.Pos.String() != pos || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error: %v\nwant one at %q that says %q", err, pos, text)
	}
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error reveals a secret: %v", err)
	}
}
