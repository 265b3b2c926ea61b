package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

const cgroupRoot = "/sys/fs/cgroup"

// ownCgroups returns the cgroups below which hosts get theirs, one per hierarchy.
func ownCgroups() ([]string, error) {
	// With cgroup v2, a group that has processes cannot hand controllers down.
	// Ours has this process, so hosts go below the root.
	if controllers, err := os.ReadFile(cgroupRoot + "/cgroup.controllers"); err == nil {
		for controller := range strings.FieldsSeq(string(controllers)) {
			// Where this is refused, only container runtimes and kubelets miss the controller.
			_ = os.WriteFile(cgroupRoot+"/cgroup.subtree_control", []byte("+"+controller), 0o644)
		}
		return []string{cgroupRoot}, nil
	}
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	groups := v1Cgroups(cgroupRoot, string(membership))
	if len(groups) == 0 {
		return nil, errors.New("no cgroup hierarchy is mounted below " + cgroupRoot)
	}
	return groups, nil
}

// v1Cgroups turns the lines of /proc/self/cgroup into the folders of mounted hierarchies.
func v1Cgroups(root, membership string) []string {
	var groups []string
	for line := range strings.Lines(membership) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		hierarchy := filepath.Join(root, cmp.Or(strings.TrimPrefix(controllers, "name="), "unified"))
		// In a container, the hierarchy is often mounted from our own group down.
		for _, dir := range []string{filepath.Join(hierarchy, group), hierarchy} {
			if _, err := os.Stat(filepath.Join(dir, "cgroup.procs")); err == nil {
				groups = append(groups, dir)
				break
			}
		}
	}
	return groups
}

func createCgroup(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if filepath.Dir(dir) == cgroupRoot {
		return nil
	}
	// A new v1 cpuset is empty, and takes no process until it is filled.
	for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
		value, err := os.ReadFile(filepath.Join(dir, "..", name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), value, 0o644)
		}
		if ignoreMissing(err) != nil {
			return err
		}
	}
	return nil
}

// destroyCgroup kills every process in and below dir, and removes the groups.
func destroyCgroup(ctx context.Context, dir string) error {
	err := sys.Poll(ctx, func() (bool, error) {
		groups := cgroupTree(dir)
		for _, group := range groups {
			for _, pid := range cgroupProcesses(group) {
				_ = unix.Kill(pid, unix.SIGKILL) // it may have ended since
			}
			// In a frozen v1 group, a signal waits for the thaw. Other hierarchies have no such file.
			_ = os.WriteFile(filepath.Join(group, "freezer.state"), []byte("THAWED"), 0o644)
		}
		for _, group := range slices.Backward(groups) {
			if err := ignoreMissing(unix.Rmdir(group)); err != nil && !errors.Is(err, unix.EBUSY) {
				return false, err
			}
		}
		return len(cgroupTree(dir)) == 0, nil
	})
	if err != nil {
		return fmt.Errorf("remove cgroup %s: %w", dir, err)
	}
	return nil
}

// cgroupTree lists dir and the groups below it, parents first. Groups may vanish meanwhile.
func cgroupTree(dir string) []string {
	var groups []string
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, path)
		}
		return nil
	})
	return groups
}

func cgroupProcesses(group string) []int {
	list, _ := os.ReadFile(filepath.Join(group, "cgroup.procs"))
	var pids []int
	for field := range strings.FieldsSeq(string(list)) {
		// 0 stands for a process that we cannot see; to kill(2) it would mean our own group.
		if pid, err := strconv.Atoi(field); err == nil && pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}
