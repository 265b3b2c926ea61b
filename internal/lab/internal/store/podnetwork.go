package store

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// podPackages adds to the base's iptables and conntrack.
func (s *Store) podPackages(ctx context.Context) (string, error) {
	return s.Packages(ctx, "nftables", "netbase", "busybox-static", "ipset")
}

// PodNetwork returns flannel's manifest, and the images of flannel, CoreDNS and busybox.
func (s *Store) PodNetwork(ctx context.Context) (Release, error) {
	packages, err := s.podPackages(ctx)
	if err != nil {
		return Release{}, err
	}
	programs, err := s.podPrograms(ctx)
	if err != nil {
		return Release{}, err
	}
	plugin, err := s.flannelPlugin(ctx)
	if err != nil {
		return Release{}, err
	}
	busybox := filepath.Join(packages, "usr/bin/busybox")
	applets, err := sys.Output(exec.CommandContext(ctx, busybox, "--list"))
	if err != nil {
		return Release{}, fmt.Errorf("list busybox's applets: %w", err)
	}
	images := podImages(programs, plugin, busybox, strings.Fields(applets))
	return s.release(ctx, "pod-network", FlannelVersion, imageInputs(packages, images), func(p *packer) {
		p.file("/flannel-io/flannel/raw/v"+FlannelVersion+"/"+flannelManifest, filepath.Join(programs, flannelManifest))
		p.images(packages, images)
	})
}

func podImages(programs, plugin, busybox string, applets []string) []image {
	shell := merged(linksTo("busybox", "bin", applets...), tree{
		"bin/busybox": {source: busybox},
		"etc/passwd":  {text: "root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", mode: 0o644},
		"etc/group":   {text: "root:x:0:\nnobody:x:65534:\n", mode: 0o644},
		"tmp/":        {mode: 0o1777},
	})
	return []image{{
		references: []string{"flannel/flannel:v" + FlannelVersion},
		files:      under("opt/bin", filepath.Join(programs, "flanneld")),
		installed:  firewallFiles(),
		other:      merged(shell, firewallLinks()),
		entrypoint: []string{"/opt/bin/flanneld"},
	}, {
		references: []string{"flannel/flannel-cni-plugin:*"},
		files:      map[string]string{"flannel": plugin},
		other:      shell,
	}, {
		// With a registry of one's own, kubeadm drops the first part of the name.
		references: []string{"coredns/coredns:*", "coredns:*"},
		files:      map[string]string{"coredns": filepath.Join(programs, "coredns")},
		entrypoint: []string{"/coredns"},
	}, {
		references: []string{"library/busybox:*"},
		other:      shell,
		cmd:        []string{"sh"},
	}}
}

// KubeProxy returns an image of kube-proxy that has the tools to write its rules.
func (s *Store) KubeProxy(ctx context.Context, version string) (Release, error) {
	packages, err := s.podPackages(ctx)
	if err != nil {
		return Release{}, err
	}
	dir, err := s.kubernetesPrograms(ctx, version)
	if err != nil {
		return Release{}, err
	}
	images := []image{{
		references: []string{"kube-proxy:v" + version},
		files:      under("usr/local/bin", filepath.Join(dir, "kube-proxy")),
		installed:  append(firewallFiles(), "usr/sbin/conntrack", "usr/sbin/ipset"),
		other:      firewallLinks(),
	}}
	return s.release(ctx, "kube-proxy", version, imageInputs(packages, images), func(p *packer) { p.images(packages, images) })
}

func firewallFiles() []string {
	return []string{"usr/sbin/xtables-nft-multi", "usr/lib/*-linux-gnu/xtables/*.so", "usr/sbin/nft", "etc/protocols", "etc/services"}
}

// firewallLinks choose the nftables back end of iptables, which the hosts use too.
func firewallLinks() tree {
	return linksTo("xtables-nft-multi", "usr/sbin",
		"iptables", "iptables-save", "iptables-restore", "ip6tables", "ip6tables-save", "ip6tables-restore")
}
