package lab

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab/internal/store"
)

// The releases that a lab serves unless told otherwise.
const (
	DefaultEtcd       = "3.6.17"
	DefaultKubernetes = "1.34.3"
)

// The releases whose manifests a lab with a pod network serves. Only flannel has images.
const (
	FlannelVersion = store.FlannelVersion
	CalicoVersion  = store.CalicoVersion
)

// NewerContainerdVersion is the release that [Options.NewerContainerd] adds.
const NewerContainerdVersion = store.NewerContainerdVersion

// MaxHosts is the most hosts that a lab can have.
const MaxHosts = 89

// EtcdVersions lists a known good release of each etcd minor, the default first.
func EtcdVersions() []string { return []string{DefaultEtcd, "3.4.23", "3.5.36", "3.7.4"} }

// KubernetesVersions lists known good Kubernetes releases, the default first.
func KubernetesVersions() []string { return []string{DefaultKubernetes, "1.33.4", "1.30.3"} }

// Flavour says what a host has installed. Combine flavours with |.
type Flavour uint8

// Bare has systemd, sshd, sudo and network tools. The others add to it.
const (
	Bare       Flavour = 0
	Docker     Flavour = 1 // dockerd, running
	Kubernetes Flavour = 2 // containerd, running; kubelet, kubeadm, kubectl, crictl, CNI plugins
	Python     Flavour = 4 // what Ansible and Kubespray need
)

// Ext4 gives a container a disk of its own, of 4 GiB. It can fill, and [Host.Kill] loses what has not been synced to it.
const Ext4 Flavour = 32

// These are virtual machines with a kernel of their own, and combine with no other flavour.
const (
	VM       Flavour = 8       // Debian 13 with systemd, sshd and sudo
	Hardened Flavour = VM | 16 // also SELinux, fapolicyd, firewalld, sudo-rs and Rust's coreutils, none in use yet
)

// ParseFlavour reads a name such as "bare" or "docker+kubernetes".
func ParseFlavour(text string) (Flavour, error) {
	known := map[string]Flavour{
		"bare": Bare, "docker": Docker, "kubernetes": Kubernetes, "python": Python, "ext4": Ext4, "vm": VM, "hardened": Hardened,
	}
	var flavour Flavour
	for name := range strings.SplitSeq(text, "+") {
		part, ok := known[name]
		if !ok {
			return 0, fmt.Errorf("unknown flavour %q: use bare, docker, kubernetes, python or ext4, joined by +; or vm or hardened", name)
		}
		flavour |= part
	}
	return flavour, nil
}

func (f Flavour) has(part Flavour) bool { return f&part == part }

func (f Flavour) packages() []string {
	var packages []string
	if f.has(Docker) {
		packages = append(packages, "docker.io")
	}
	if f.has(Kubernetes) {
		packages = append(packages, "containerd", "ethtool")
	}
	if f.has(Python) {
		packages = append(packages, "python3", "python3-apt", "curl", "rsync")
	}
	return packages
}

// units lists what runs on a new host once it has booted.
func (f Flavour) units() []string {
	if f.has(VM) {
		return []string{"ssh.service"}
	}
	units := []string{"lab-prepare.service", "ssh.service"}
	if f.has(Docker) {
		units = append(units, "docker.service")
	}
	if f.has(Docker) || f.has(Kubernetes) {
		units = append(units, "containerd.service")
	}
	return units
}

// Hosts returns n hosts of one flavour, for [Options].
func Hosts(n int, flavour Flavour) []Flavour { return slices.Repeat([]Flavour{flavour}, n) }

// Options describes a lab.
type Options struct {
	Name Name
	// Hosts has the flavour of n1, n2 and so on.
	Hosts []Flavour
	// Etcd and Kubernetes list the releases to serve; empty means the default.
	// The first of each is the one in [Lab.Vars], in [Controller.Tool] and on the hosts.
	Etcd, Kubernetes []string
	// EtcdOnly leaves out Kubernetes and its runtime, which shortens the first build.
	EtcdOnly bool
	// PodNetwork also serves flannel, CoreDNS, busybox and a kube-proxy that can run, and turns them on in [Lab.Vars].
	PodNetwork bool
	// NewerContainerd also serves [NewerContainerdVersion], to upgrade to.
	NewerContainerd bool
	// Off leaves the hosts without a disk until Wipe, for a large lab that is used part by part.
	Off bool
	// OwnNetwork makes this process's network namespace the controller's.
	// It must be new and empty; package labtest arranges that.
	OwnNetwork bool
	// Logf reports builds and waiting. The default writes to standard error.
	Logf func(format string, args ...any)
}

func (o Options) withDefaults() Options {
	if len(o.Etcd) == 0 {
		o.Etcd = []string{DefaultEtcd}
	}
	if len(o.Kubernetes) == 0 && !o.EtcdOnly {
		o.Kubernetes = []string{DefaultKubernetes}
	}
	// A virtual machine gets the product's own default.
	o.NewerContainerd = o.NewerContainerd || o.hasVM()
	if o.Logf == nil {
		o.Logf = logToStderr
	}
	return o
}

func (o Options) hasVM() bool {
	return slices.ContainsFunc(o.Hosts, func(f Flavour) bool { return f.has(VM) })
}

func logToStderr(format string, args ...any) { fmt.Fprintf(os.Stderr, "lab: "+format+"\n", args...) }

func (o Options) validate() error {
	if len(o.Hosts) > MaxHosts {
		return fmt.Errorf("%d hosts are too many: a lab has at most %d", len(o.Hosts), MaxHosts)
	}
	if slices.ContainsFunc(o.Hosts, func(f Flavour) bool { return f.has(VM) && f != VM && f != Hardened }) {
		return errors.New("a virtual machine combines with no other flavour")
	}
	version := regexp.MustCompile(`^\d+\.\d+\.\d+$`)
	for _, v := range slices.Concat(o.Etcd, o.Kubernetes) {
		if !version.MatchString(v) {
			return fmt.Errorf("%q is not a version: write it like %s", v, DefaultEtcd)
		}
	}
	preinstalled := slices.ContainsFunc(o.Hosts, func(f Flavour) bool { return f.has(Kubernetes) })
	if o.EtcdOnly && (preinstalled || len(o.Kubernetes) > 0) {
		return errors.New("an etcd-only lab can have no Kubernetes hosts or releases")
	}
	if o.EtcdOnly && o.PodNetwork {
		return errors.New("an etcd-only lab can have no pod network")
	}
	return o.Name.Check()
}

// settings are the choices that belong to the machine and not to one lab.
type settings struct {
	cacheDir, stateDir string
	source             store.Source
}

func readSettings() (settings, error) {
	s := settings{
		cacheDir: cmp.Or(os.Getenv("LAB_CACHE_DIR"), "/var/cache/etcdspray-lab"),
		stateDir: cmp.Or(os.Getenv("LAB_STATE_DIR"), "/var/lib/etcdspray-lab"),
		source:   cmp.Or(store.Source(os.Getenv("LAB_KUBERNETES_SOURCE")), store.Auto),
	}
	if !slices.Contains([]store.Source{store.Auto, store.Upstream, store.CondaForge}, s.source) {
		return s, fmt.Errorf("LAB_KUBERNETES_SOURCE is %q: use auto, upstream or conda-forge", s.source)
	}
	for name, dir := range map[string]string{"LAB_CACHE_DIR": s.cacheDir, "LAB_STATE_DIR": s.stateDir} {
		// Mount options and PATH cannot carry these characters.
		if !filepath.IsAbs(dir) || strings.ContainsAny(dir, ",:\\\"'*?[ \t\n") {
			return s, fmt.Errorf("%s is %q: use an absolute path without spaces or punctuation", name, dir)
		}
	}
	return s, nil
}
