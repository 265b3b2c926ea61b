package store

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// goPrograms builds commands of other projects, given as file name to import
// path, in a throwaway module. Debug information is left out to save time.
func (s *Store) goPrograms(ctx context.Context, name, version, ldflags string, programs map[string]string) (string, error) {
	get := []string{"get", "-tool"}
	var builds [][]string
	for file, pkg := range programs {
		get = append(get, pkg+"@v"+version)
		builds = append(builds, []string{"build", "-gcflags=all=-dwarf=false", "-ldflags=-s -w " + ldflags, "-o", file, pkg})
	}
	return s.ensure(ctx, s.path("go-"+name+"-"+version, ldflags, fmt.Sprint(programs)), func(dir string) error {
		for _, args := range append([][]string{{"mod", "init", "programs"}, get}, builds...) {
			if _, err := runGo(ctx, dir, "CGO_ENABLED=0", args...); err != nil {
				return err
			}
		}
		return nil
	})
}

// runGo runs the go command in dir, with one more environment variable.
func runGo(ctx context.Context, dir, variable string, args ...string) (string, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return "", fmt.Errorf("%w: add the folder of the program that scripts/ensure-go prints", err)
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), variable, "GOWORK=off", "GOFLAGS=-buildvcs=false")
	out, err := sys.Output(cmd)
	if err != nil {
		return "", fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return out, nil
}

// etcdPrograms returns the paths of the programs of an etcd release.
func (s *Store) etcdPrograms(ctx context.Context, version string) ([]string, error) {
	if version == debianEtcd {
		root, err := s.unpacked(ctx, "debian-etcd", "etcd-server="+version, "etcd-client="+version)
		return within(filepath.Join(root, "usr/bin"), "etcd", "etcdctl"), err
	}
	if strings.HasPrefix(version, "3.4.") {
		return nil, fmt.Errorf("etcd %s cannot be built from Go modules: the lab's only 3.4 release is %s", version, debianEtcd)
	}
	dir, err := s.goPrograms(ctx, "etcd", version, "", map[string]string{
		"etcd":    "go.etcd.io/etcd/server/v3",
		"etcdctl": "go.etcd.io/etcd/etcdctl/v3",
		"etcdutl": "go.etcd.io/etcd/etcdutl/v3",
	})
	return within(dir, "etcd", "etcdctl", "etcdutl"), err
}

func (s *Store) crictl(ctx context.Context) (string, error) {
	const module = "sigs.k8s.io/cri-tools"
	dir, err := s.goPrograms(ctx, "crictl", CrictlVersion, "-X "+module+"/pkg/version.Version=v"+CrictlVersion,
		map[string]string{"crictl": module + "/cmd/crictl"})
	return filepath.Join(dir, "crictl"), err
}

func within(dir string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

// linkInto hard-links files into dir, so that cache entries share their bytes.
func linkInto(dir string, files ...string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, file := range files {
		if err := os.Link(file, filepath.Join(dir, filepath.Base(file))); err != nil {
			return err
		}
	}
	return nil
}
