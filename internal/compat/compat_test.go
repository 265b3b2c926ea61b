//go:build compat

package compat

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	module      = "github.com/etcdspray/etcdspray"
	mainPackage = "cmd/etcdspray"
	checkout    = "../.."
)

func TestCompatibleWithRelease(t *testing.T) {
	released := t.TempDir()
	check(t, UnpackRelease(released))
	t.Run("api", func(t *testing.T) {
		report(t, apiChanges(t, module, released, checkout))
	})
	t.Run("commands", func(t *testing.T) {
		before := listCommands(t, released, mainPackage)
		after := listCommands(t, checkout, mainPackage)
		t.Logf("the release has %d commands, and the checkout %d", len(before), len(after))
		report(t, commandChanges(before, after))
	})
}

func report(t *testing.T, changes []string) {
	t.Helper()
	if len(changes) > 0 {
		t.Errorf("incompatible with the released commit %.7s:\n%s", ReleasedCommit(), strings.Join(changes, "\n"))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run returns the standard output of a program that must succeed.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	check(t, err)
	return path
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
}
