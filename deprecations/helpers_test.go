package deprecations

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/etcdspray/etcdspray/inventory"
)

var update = flag.Bool("update", false, "rewrite the expected results and docs/deprecation-rules.md")

// failer is what testing.T and rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must[T any](value T, err error) func(failer) T {
	return func(t failer) T {
		t.Helper()
		ok(t, err)
		return value
	}
}

func ok(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t failer, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// files is a folder's content, by relative path.
type files map[string]string

func (f files) write(t failer, dir string) {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		ok(t, os.MkdirAll(filepath.Dir(path), 0o755))
		ok(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

// enter writes the files and makes their folder the current one.
func (f files) enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	f.write(t, ".")
}

func read(t failer, dir string) files {
	t.Helper()
	found := files{}
	ok(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			found[name] = string(must(os.ReadFile(filepath.Join(dir, name)))(t))
		}
		return err
	}))
	return found
}

// here is the inventory in the current folder.
func here(extraVars ...string) inventory.Options {
	return inventory.Options{Sources: []string{"."}, ExtraVars: extraVars}
}

func check(t failer, load inventory.Options, opts Options) []Finding {
	t.Helper()
	return must(Check(must(inventory.Load(load))(t), opts))(t)
}

// fix applies a fix, and makes sure that a second one finds nothing to do.
func fix(t failer, load inventory.Options, opts Options) *Patch {
	t.Helper()
	patch := must(Fix(load, opts))(t)
	ok(t, patch.Apply())
	again := must(Fix(load, opts))(t)
	equal(t, "a second fix", again.Diff(), "")
	equal(t, "what is left, on the disk and as foreseen", again.Left, patch.Left)
	return patch
}

// lookup is a variable as etcdspray sees it.
func lookup(t failer, load inventory.Options, host, name string) any {
	t.Helper()
	view := must(inventory.Load(load))(t).Kubespray()
	value, _, err := mappingResolver(view, map[string]any{typeVar: defaultType, "image_arch": "amd64"}).Lookup(host, name)
	ok(t, err)
	return value.Data
}
