//go:build compat

package compat

import (
	"encoding/json"
	"path/filepath"
	"testing"
)

// listCommands builds a module's program together with testdata/list_commands.go, and asks it for its commands.
func listCommands(t *testing.T, moduleDir, program string) commands {
	t.Helper()
	dir := t.TempDir()
	added := absolute(t, filepath.Join(moduleDir, program, "compat_list_commands.go"))
	overlay, err := json.Marshal(map[string]any{
		"Replace": map[string]string{added: absolute(t, "testdata/list_commands.go")},
	})
	check(t, err)
	overlayFile := filepath.Join(dir, "overlay.json")
	writeFile(t, overlayFile, string(overlay))
	binary := filepath.Join(dir, "program")
	run(t, moduleDir, "go", "build", "-buildvcs=false", "-overlay", overlayFile, "-o", binary, "./"+program)

	out := run(t, dir, binary, "__complete", "--list-commands", "")
	var listed commands
	if err := json.Unmarshal([]byte(out), &listed); err != nil {
		t.Fatalf("%s in %s did not list its commands: %v\n%s", program, moduleDir, err, out)
	}
	if len(listed) < 2 {
		t.Fatalf("%s in %s listed no subcommand: %s", program, moduleDir, out)
	}
	return listed
}
