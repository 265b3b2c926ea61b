//go:build compat

package compat

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// apiChanges lists the incompatible changes between the exported names of two copies of a module.
func apiChanges(t *testing.T, modulePath, oldDir, newDir string) []string {
	t.Helper()
	if _, err := exec.LookPath("apidiff"); err != nil {
		t.Fatalf("%v; `make compat` installs it", err)
	}
	oldAPI := filepath.Join(t.TempDir(), "api")
	run(t, oldDir, "apidiff", "-m", "-w", oldAPI, modulePath)
	// apidiff exits with 0 whatever it finds.
	out := run(t, newDir, "apidiff", "-m", "-incompatible", oldAPI, modulePath)
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' })
}

func TestAPIChanges(t *testing.T) {
	const (
		modulePath = "example.test/library"
		original   = "func Load(name string) {}"
	)
	moduleWith := func(t *testing.T, declarations string) string {
		dir := t.TempDir()
		writeFile(t, filepath.Join(dir, "go.mod"), "module "+modulePath+"\n")
		writeFile(t, filepath.Join(dir, "inventory/inventory.go"), "package inventory\n"+declarations+"\n")
		return dir
	}
	for _, test := range []struct{ name, declarations, want string }{
		{"added function", original + "\nfunc Save() {}", ""},
		{"removed function", "", "- ./inventory.Load: removed"},
		{"changed parameter", "func Load(name int) {}", "- ./inventory.Load: changed from func(string) to func(int)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			changes := apiChanges(t, modulePath, moduleWith(t, original), moduleWith(t, test.declarations))
			if got := strings.Join(changes, "\n"); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
