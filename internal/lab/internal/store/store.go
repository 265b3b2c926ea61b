// Package store builds and caches what a lab is made of: the layers of the
// hosts' disks, and the releases that its mirror and registry serve.
package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// Store is a cache folder. Any number of processes may share one.
type Store struct {
	Dir    string
	Source Source
	// Upstream is the base URL of Kubernetes' own downloads.
	Upstream string
	Logf     func(format string, args ...any)
}

// path is where the entry made by recipe lives. A changed recipe is a new entry.
func (s *Store) path(name string, recipe ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(recipe, "\x00")))
	return filepath.Join(s.Dir, fmt.Sprintf("%s-%x", name, sum[:5]))
}

// ensure returns dir, after filling it through build if it does not exist.
// The folder appears whole or not at all.
func (s *Store) ensure(ctx context.Context, dir string, build func(dir string) error) (string, error) {
	if exists(dir) {
		return dir, nil
	}
	name := filepath.Base(dir)
	lock, err := sys.Lock(ctx, filepath.Join(s.Dir, "locks", name), func(holder string) {
		if holder != sys.Self() {
			s.Logf("waiting for %s, which is building %s", holder, name)
		}
	})
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if exists(dir) {
		return dir, nil
	}

	s.Logf("building %s", name)
	start := time.Now()
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := os.Mkdir(partial, 0o755); err != nil {
		return "", err
	}
	if err := build(partial); err != nil {
		return "", fmt.Errorf("build %s: %w", name, err)
	}
	s.Logf("built %s in %s", name, time.Since(start).Round(time.Second))
	return dir, os.Rename(partial, dir)
}

// InstallTools installs the Debian packages that this machine lacks to run a lab.
func (s *Store) InstallTools(ctx context.Context) error {
	return s.install(ctx, []tool{
		{"mmdebstrap", "mmdebstrap debian-archive-keyring"},
		{"systemd-nspawn", "systemd-container"},
		{"ip", "iproute2"},
		{"nsenter", "util-linux"},
		{"mount", "mount"},
		{"mke2fs", "e2fsprogs"},
		{"ssh", "openssh-client"},
	})
}

// tool is a program of this machine, and the Debian packages that provide it.
type tool struct{ program, packages string }

func (s *Store) install(ctx context.Context, tools []tool) error {
	var missing []string
	for _, tool := range tools {
		if _, err := exec.LookPath(tool.program); err != nil {
			missing = append(missing, strings.Fields(tool.packages)...)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	lock, err := sys.Lock(ctx, filepath.Join(s.Dir, "locks", "apt"), func(string) {})
	if err != nil {
		return err
	}
	defer lock.Close()
	s.Logf("installing %s", strings.Join(missing, ", "))
	// A third-party source that fails to update must not stop the install.
	const install = `apt-get update -qq || true; apt-get install -y -qq --no-install-recommends "$@"`
	if err := shell(ctx, "/", install, missing...); err != nil {
		return fmt.Errorf("install %s: %w", strings.Join(missing, ", "), err)
	}
	return nil
}

// shell runs a build script in dir. Its mounts are private, so they end with it
// however it ends, and removing a half-built entry cannot reach through one.
func shell(ctx context.Context, dir, script string, args ...string) error {
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-euc", "umask 022\n" + script, "sh"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "DEBIAN_FRONTEND=noninteractive", "LC_ALL=C")
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	_, err := sys.Output(cmd)
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func readLine(path string) (string, error) {
	data, err := os.ReadFile(path)
	return string(bytes.TrimSpace(data)), err
}
