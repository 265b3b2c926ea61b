package store

import (
	"context"
	_ "embed"
	"errors"
	"runtime"
	"strings"
)

// PackagesPath is where the mirror has a Debian repository with what a node needs.
const PackagesPath = "/debian"

var (
	//go:embed files/vm.sh
	vmScript string
	//go:embed files/repository.sh
	repositoryScript string
)

// VM returns the files of a virtual machine with Debian 13, and the packages that it can install.
func (s *Store) VM(ctx context.Context) (root string, packages Release, err error) {
	if root, err = s.vm(ctx); err != nil {
		return "", Release{}, err
	}
	download := []string{
		root, "install", "-y", "--no-install-recommends", "--download-only", "-o", "Dir::Cache::archives=/mnt",
		"iptables", "conntrack", "ipset",
	}
	packages.Dir, err = s.ensure(ctx, s.path("repository", repositoryScript, strings.Join(download, " ")), func(dir string) error {
		if err := shell(ctx, dir, aptScript, download...); err != nil {
			return err
		}
		return shell(ctx, dir, repositoryScript, "files"+PackagesPath)
	})
	return root, packages, err
}

// HardenedVM has what other distributions use by default.
func (s *Store) HardenedVM(ctx context.Context) (string, error) {
	return s.vm(ctx, "selinux-policy-default", "policycoreutils", "selinux-utils", "fapolicyd", "firewalld",
		"sudo-rs", "rust-coreutils", "iptables", "conntrack", "ipset")
}

func (s *Store) vm(ctx context.Context, packages ...string) (string, error) {
	const suite = "trixie"
	if runtime.GOARCH != "amd64" {
		return "", errors.New("the lab has virtual machines only on amd64")
	}
	if err := s.install(ctx, []tool{{"qemu-system-x86_64", "qemu-system-x86"}}); err != nil {
		return "", err
	}
	return s.layer(ctx, s.path("vm-"+suite, append(packages, vmScript)...), func(dir string) error {
		return shell(ctx, dir, vmScript, suite, strings.Join(packages, ","))
	})
}
