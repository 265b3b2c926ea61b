package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

const (
	// FlannelVersion is the lab's only release of flannel.
	FlannelVersion = "0.28.4"
	coreDNSVersion = "1.15.0"
	// The CNI plugins had flannel's among them up to this release.
	flannelPluginVersion = "0.9.1"

	flannelModule   = "github.com/flannel-io/flannel"
	coreDNSModule   = "github.com/coredns/coredns"
	flannelManifest = "Documentation/kube-flannel.yml"
)

// coreDNSMain is CoreDNS with the plugins of kubeadm's Corefile and three more. Most of the rest need a cloud's libraries.
func coreDNSMain() string {
	const plugins = "cache errors forward health hosts kubernetes loadbalance log loop metrics ready reload rewrite"
	var imports strings.Builder
	for plugin := range strings.FieldsSeq(plugins) {
		fmt.Fprintf(&imports, "import _ %q\n", coreDNSModule+"/plugin/"+plugin)
	}
	return fmt.Sprintf("package main\nimport %q\n%sfunc main() { coremain.Run() }\n", coreDNSModule+"/coremain", &imports)
}

// podPrograms returns a folder with flanneld, coredns and flannel's manifest.
// The two are built in one module, so that Kubernetes' client is compiled once.
func (s *Store) podPrograms(ctx context.Context) (string, error) {
	// flannel needs cgo. Static programs do not depend on this machine's glibc, which may be newer than the images'.
	const ldflags = "-ldflags=-s -w -linkmode=external -extldflags=-static -X " + flannelModule + "/pkg/version.Version=v" + FlannelVersion
	steps := [][]string{
		{"mod", "init", "programs"},
		{
			"mod", "edit", "-require=" + flannelModule + "@v" + FlannelVersion, "-require=" + coreDNSModule + "@v" + coreDNSVersion,
			// Not every module proxy has the older version that flannel names.
			"-require=github.com/tencentcloud/tencentcloud-sdk-go/tencentcloud/common@v1.3.218",
		},
		{"build", "-mod=mod", "-gcflags=all=-dwarf=false", ldflags, "-o", "flanneld", flannelModule},
		{"build", "-mod=mod", "-gcflags=all=-dwarf=false", ldflags, "-o", "coredns", "."},
	}
	return s.ensure(ctx, s.path("go-flannel-coredns", fmt.Sprint(steps), coreDNSMain()), func(dir string) error {
		if err := s.install(ctx, []tool{{"gcc", "gcc libc6-dev"}}); err != nil {
			return err
		}
		if err := sys.WriteFile(filepath.Join(dir, "coredns.go"), coreDNSMain(), 0o644); err != nil {
			return err
		}
		for _, args := range steps {
			if _, err := runGo(ctx, dir, "CGO_ENABLED=1", args...); err != nil {
				return err
			}
		}
		source, err := runGo(ctx, dir, "CGO_ENABLED=1", "list", "-m", "-f", "{{.Dir}}", flannelModule)
		if err != nil {
			return err
		}
		manifest, err := os.ReadFile(filepath.Join(source, flannelManifest))
		if err != nil {
			return err
		}
		return sys.WriteFile(filepath.Join(dir, flannelManifest), string(manifest), 0o644)
	})
}

func (s *Store) flannelPlugin(ctx context.Context) (string, error) {
	dir, err := s.goPrograms(ctx, "flannel-plugin", flannelPluginVersion, "",
		map[string]string{"flannel": "github.com/containernetworking/plugins/plugins/meta/flannel"})
	return filepath.Join(dir, "flannel"), err
}
