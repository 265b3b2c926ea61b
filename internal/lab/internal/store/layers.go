package store

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

var (
	//go:embed files/base.sh
	baseScript string
	//go:embed files/apt.sh
	aptScript string
	//go:embed files/kubelet.service
	kubeletUnit string
	//go:embed files/10-kubeadm.conf
	kubeletDropIn string
)

const containerdConfig = `version = 2

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = %q
  restrict_oom_score_adj = true
  disable_hugetlb_controller = true
`

// Base returns the root file system of a bare host.
func (s *Store) Base(ctx context.Context) (string, error) {
	return s.layer(ctx, s.path("base", baseScript), func(dir string) error {
		return shell(ctx, dir, baseScript)
	})
}

// Packages returns an overlay layer that adds Debian packages to the base.
// Each set is one layer, because two layers would hide each other's dpkg database.
func (s *Store) Packages(ctx context.Context, packages ...string) (string, error) {
	base, err := s.Base(ctx)
	if err != nil {
		return "", err
	}
	args := append([]string{base, "install", "-y", "--no-install-recommends"}, packages...)
	return s.layer(ctx, s.path("packages", aptScript, strings.Join(args, " ")), func(dir string) error {
		return shell(ctx, dir, aptScript, args...)
	})
}

// Node returns an overlay layer with what Kubernetes' distribution packages
// leave on a host, and a configuration for Debian's containerd.
func (s *Store) Node(ctx context.Context, kubernetes, runtime Release, pauseImage string) (string, error) {
	files := map[string]string{
		"etc/containerd/config.toml":                               fmt.Sprintf(containerdConfig, pauseImage),
		"etc/crictl.yaml":                                          "runtime-endpoint: unix:///run/containerd/containerd.sock\n",
		"etc/default/kubelet":                                      "KUBELET_EXTRA_ARGS=\n",
		"etc/sysctl.d/k8s.conf":                                    "net.ipv4.ip_forward = 1\nnet.ipv6.conf.all.forwarding = 1\n",
		"usr/lib/systemd/system/kubelet.service":                   kubeletUnit,
		"usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": kubeletDropIn,
	}
	const link = `cd root
mkdir -p usr/local/bin opt/cni/bin etc/kubernetes/manifests etc/systemd/system/multi-user.target.wants
ln "$1/bin/kubeadm" "$1/bin/kubelet" "$1/bin/kubectl" "$2/bin/crictl" usr/local/bin
ln "$2"/cni/* opt/cni/bin
ln -s /usr/lib/systemd/system/kubelet.service etc/systemd/system/multi-user.target.wants`

	entry := s.path("node-"+kubernetes.Version, kubernetes.Dir, runtime.Dir, fmt.Sprint(files), link)
	return s.layer(ctx, entry, func(dir string) error {
		for name, content := range files {
			if err := sys.WriteFile(filepath.Join(dir, "root", name), content, 0o644); err != nil {
				return err
			}
		}
		return shell(ctx, dir, link, kubernetes.Dir, runtime.Dir)
	})
}

func (s *Store) layer(ctx context.Context, entry string, build func(dir string) error) (string, error) {
	dir, err := s.ensure(ctx, entry, build)
	return filepath.Join(dir, "root"), err
}

// unpacked returns the files of Debian packages, given as name=version, where
// version is upstream's part. They come from the hosts' Debian release, not
// from this machine's.
func (s *Store) unpacked(ctx context.Context, name string, packages ...string) (string, error) {
	base, err := s.Base(ctx)
	if err != nil {
		return "", err
	}
	const unpack = `rm -r root
for package; do dpkg-deb -x "debs/${package%=*}_${package#*=}"[-+~]*.deb root; done`

	download := []string{base, "download"}
	for _, p := range packages {
		name, _, _ := strings.Cut(p, "=")
		download = append(download, name)
	}
	return s.layer(ctx, s.path(name, base, unpack, strings.Join(packages, " ")), func(dir string) error {
		if err := shell(ctx, dir, aptScript, download...); err != nil {
			return err
		}
		if err := shell(ctx, dir, unpack, packages...); err != nil {
			return err
		}
		return os.RemoveAll(filepath.Join(dir, "debs"))
	})
}
