package store

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// The runtime that hosts get. All but crictl are Debian 12's.
const (
	ContainerdVersion = "1.6.20"
	RuncVersion       = "1.1.5"
	CNIVersion        = "1.1.1"
	CrictlVersion     = "1.34.0"
	debianEtcd        = "3.4.23"
)

// packing is part of every release's recipe. Change it with the way releases are packed.
const packing = "2"

// Release is a folder of things to serve.
type Release struct {
	Version string
	Dir     string
}

// Programs is the folder of its plain programs.
func (r Release) Programs() string { return filepath.Join(r.Dir, "bin") }

// Files is the folder of its downloads, laid out like upstream's URLs.
func (r Release) Files() string { return filepath.Join(r.Dir, "files") }

// Images is an OCI layout whose references are patterns for [path.Match].
func (r Release) Images() string { return filepath.Join(r.Dir, "images") }

func (r Release) checksums() string { return filepath.Join(r.Dir, "checksums") }

// Checksums maps Kubespray's checksum variables to the values for this release.
func (r Release) Checksums() (map[string]string, error) {
	files, err := filepath.Glob(filepath.Join(r.checksums(), "*"))
	if err != nil {
		return nil, err
	}
	sums := map[string]string{}
	for _, file := range files {
		if sums[filepath.Base(file)], err = readLine(file); err != nil {
			return nil, err
		}
	}
	return sums, nil
}

// release packs a release once for each set of inputs.
func (s *Store) release(ctx context.Context, name, version string, inputs []string, pack func(*packer)) (Release, error) {
	base, err := s.Base(ctx)
	if err != nil {
		return Release{}, err
	}
	entry := s.path(name+"-"+version, append([]string{packing, base}, inputs...)...)
	dir, err := s.ensure(ctx, entry, func(dir string) error {
		p := &packer{Release: Release{Dir: dir}, base: base}
		pack(p)
		return p.err
	})
	return Release{Version: version, Dir: dir}, err
}

// Etcd returns an etcd release: its archive and its image.
func (s *Store) Etcd(ctx context.Context, version string) (Release, error) {
	programs, err := s.etcdPrograms(ctx, version)
	if err != nil {
		return Release{}, err
	}
	return s.release(ctx, "etcd", version, programs, func(p *packer) {
		folder := fmt.Sprintf("etcd-v%s-linux-%s", version, runtime.GOARCH)
		archive := githubPath("etcd-io/etcd", version, folder+".tar.gz")
		p.keep("bin", programs...)
		p.archive(archive, under(folder, programs...))
		sum := p.checksum("etcd_binary_checksum", archive)
		p.text(path.Join(path.Dir(archive), "SHA256SUMS"), sum+"  "+path.Base(archive)+"\n")

		// Plain kubeadm asks for a patch release of its own choice, such as etcd:3.6.5-0.
		minor := version[:strings.LastIndex(version, ".")]
		p.image(image{
			references: []string{"coreos/etcd:v" + version, "etcd:" + minor + ".*"},
			files:      under("usr/local/bin", programs...),
			cmd:        []string{"/usr/local/bin/etcd"},
		})
	})
}

// Kubernetes returns a Kubernetes release: the node's programs and kubeadm's images.
func (s *Store) Kubernetes(ctx context.Context, version string) (Release, error) {
	dir, err := s.kubernetesPrograms(ctx, version)
	if err != nil {
		return Release{}, err
	}
	return s.release(ctx, "kubernetes", version, []string{dir}, func(p *packer) {
		p.keep("bin", within(dir, nodePrograms()...)...)
		for _, program := range nodePrograms() {
			url := KubernetesPath(version, program)
			p.file(url, filepath.Join(dir, program))
			p.text(url+".sha256", p.checksum(program+"_binary_checksum", url))
		}
		for _, program := range imagePrograms() {
			p.image(image{
				references: []string{program + ":v" + version},
				files:      under("usr/local/bin", filepath.Join(dir, program)),
			})
		}
		// kubeadm pulls CoreDNS even where there is no pod network to run it.
		p.image(image{
			references: []string{"pause:*", "coredns:*", "coredns/coredns:*"},
			files:      map[string]string{"pause": filepath.Join(p.base, "usr/bin/sleep")},
			entrypoint: []string{"/pause", "infinity"},
		})
	})
}

// Runtime returns containerd, runc, the CNI plugins and crictl.
func (s *Store) Runtime(ctx context.Context) (Release, error) {
	root, err := s.unpacked(ctx, "debian-runtime",
		"containerd="+ContainerdVersion, "runc="+RuncVersion, "containernetworking-plugins="+CNIVersion)
	if err != nil {
		return Release{}, err
	}
	crictl, err := s.crictl(ctx)
	if err != nil {
		return Release{}, err
	}
	return s.release(ctx, "runtime", ContainerdVersion, []string{root, crictl}, func(p *packer) {
		const arch = runtime.GOARCH
		plugins := p.glob(root, "usr/lib/cni/*")
		p.keep("bin", crictl)
		p.keep("cni", plugins...)

		url := githubPath("containerd/containerd", ContainerdVersion, "containerd-"+ContainerdVersion+"-linux-"+arch+".tar.gz")
		p.archive(url, under("bin", append(p.glob(root, "usr/bin/containerd*"), filepath.Join(root, "usr/bin/ctr"))...))
		p.checksum("containerd_archive_checksum", url)

		url = githubPath("opencontainers/runc", RuncVersion, "runc."+arch)
		p.file(url, filepath.Join(root, "usr/sbin/runc"))
		p.checksum("runc_binary_checksum", url)

		url = githubPath("containernetworking/plugins", CNIVersion, "cni-plugins-linux-"+arch+"-v"+CNIVersion+".tgz")
		p.archive(url, under(".", plugins...))
		p.checksum("cni_binary_checksum", url)

		url = githubPath("kubernetes-sigs/cri-tools", CrictlVersion, "crictl-v"+CrictlVersion+"-linux-"+arch+".tar.gz")
		p.archive(url, map[string]string{"crictl": crictl})
		p.checksum("crictl_binary_checksum", url)
	})
}

// NewerContainerdVersion is built from its Go module.
const NewerContainerdVersion = "2.3.4"

// NewerContainerd is a release to upgrade to.
func (s *Store) NewerContainerd(ctx context.Context) (Release, error) {
	const module, version = "github.com/containerd/containerd/v2", NewerContainerdVersion
	programs := map[string]string{}
	for _, name := range []string{"containerd", "containerd-shim-runc-v2", "ctr"} {
		programs[name] = module + "/cmd/" + name
	}
	dir, err := s.goPrograms(ctx, "containerd", version, "-X "+module+"/version.Version=v"+version, programs)
	if err != nil {
		return Release{}, err
	}
	// It is built without cgo, so it serves as the static build too.
	builds := map[string]string{"containerd-": "containerd_archive_checksum", "containerd-static-": "containerd_static_archive_checksum"}
	return s.release(ctx, "containerd", version, []string{dir, fmt.Sprint(builds)}, func(p *packer) {
		for prefix, variable := range builds {
			url := githubPath("containerd/containerd", version, prefix+version+"-linux-"+runtime.GOARCH+".tar.gz")
			p.archive(url, under("bin", within(dir, slices.Sorted(maps.Keys(programs))...)...))
			p.checksum(variable, url)
		}
	})
}

func githubPath(repository, version, file string) string {
	return fmt.Sprintf("/%s/releases/download/v%s/%s", repository, version, file)
}

// under names files for an archive that has them all in one folder.
func under(folder string, files ...string) map[string]string {
	named := map[string]string{}
	for _, file := range files {
		named[folder+"/"+filepath.Base(file)] = file
	}
	return named
}
