package host

import (
	"cmp"
	"path"
	"strings"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/templates"
)

// A host's kubelet matters to every component: it runs etcd's static pod, the control plane's, and all others.

const (
	// KubeletKubeconfig is the kubelet's login.
	KubeletKubeconfig = "/etc/kubernetes/kubelet.conf"
	kubeletLink       = "/etc/systemd/system/multi-user.target.wants/kubelet.service"
	// KubeletFlags is where kubeadm writes the kubelet's flags, and we those of a standalone kubelet.
	KubeletFlags = "/var/lib/kubelet/kubeadm-flags.env"
	// KubeadmKubeletConfig is where kubeadm writes the kubelet's configuration.
	KubeadmKubeletConfig = "/var/lib/kubelet/config.yaml"
	// KubesprayKubeletConfig and KubesprayKubeletFlags are what Kubespray's kubelets read in the place of kubeadm's files.
	KubesprayKubeletConfig = "/etc/kubernetes/kubelet-config.yaml"
	KubesprayKubeletFlags  = "/etc/kubernetes/kubelet.env"
	// KubeletClientCertificate is renewed by the kubelet itself, unless it was off for too long.
	KubeletClientCertificate = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	// AdoptedMarker says that the containerd which another tool has configured is ours to change.
	AdoptedMarker = spec.StateDir + "/containerd.adopted"
	// StandaloneKubeletConfig configures a kubelet that runs for etcd alone.
	StandaloneKubeletConfig = "/var/lib/kubelet/standalone.yaml"
)

// KubeletQuery asks how far a host is set up as a node. One that has joined is never installed, so it is spared the versions.
func KubeletQuery() Query {
	return Query{
		Files:     []string{KubeletFlags, StandaloneKubeletConfig, KubeadmKubeletConfig, KubesprayKubeletConfig, KubesprayKubeletFlags},
		CertFiles: []string{KubeletClientCertificate},
		Probes:    ProcessQuery("kubelet").Probes,
		Exist:     []string{KubeletKubeconfig, kubeletLink},
		Scripts: Scripts{
			"kubelet": script.UnlessExists(KubeletKubeconfig, "kubelet", "--version"),
			"kubeadm": script.UnlessExists(KubeletKubeconfig, "kubeadm", "version", "-o", "short"),
		},
	}
}

// HasJoined reports whether the kubelet has a kubeconfig for some cluster.
func (s Snapshot) HasJoined() bool { return s.Exists(KubeletKubeconfig) }

// KubeletConfig is the path of the configuration that the kubelet reads.
func (s Snapshot) KubeletConfig() string {
	for _, kubelet := range s.Processes("kubelet") {
		return path.Clean(kubelet.Flag("config"))
	}
	if s.Exists(KubesprayKubeletFlags) {
		return KubesprayKubeletConfig
	}
	return KubeadmKubeletConfig
}

// NodeName is the one under which the running kubelet has joined, or "".
func (h *Host) NodeName() string {
	for _, kubelet := range h.Processes("kubelet") {
		if h.HasJoined() && h.Facts != nil {
			return strings.ToLower(cmp.Or(kubelet.Flag("hostname-override"), h.Facts.NodeName))
		}
	}
	return ""
}

// HasStandaloneKubelet reports whether the kubelet runs for etcd alone.
func (s Snapshot) HasStandaloneKubelet() bool { return templates.IsOurs(s.Files[KubeletFlags]) }

// RunsPods reports whether the kubelet is set up for static pods, in a cluster or alone.
func (s Snapshot) RunsPods() bool {
	return s.HasJoined() || s.HasStandaloneKubelet() && s.Exists(kubeletLink)
}

// KubeadmVersion is that of a kubeadm which is installed on a host that has not joined.
func (s Snapshot) KubeadmVersion() spec.Version {
	v, _ := spec.ParseVersion(s.Outputs["kubeadm"])
	return v
}

// KubeletVersion is the same for the kubelet.
func (s Snapshot) KubeletVersion() spec.Version {
	v, _ := spec.ParseVersion(strings.TrimPrefix(s.Outputs["kubelet"], "Kubernetes "))
	return v
}

// StandaloneKubeletFiles set a kubelet up to run static pods without a cluster.
func StandaloneKubeletFiles(want *spec.Host) []File {
	config, flags := templates.StandaloneKubelet(want, StandaloneKubeletConfig)
	return []File{{Path: StandaloneKubeletConfig, Mode: 0o644, Content: config}, {Path: KubeletFlags, Mode: 0o644, Content: flags}}
}

// KubeletPatch gives a node its own kubelet settings whenever kubeadm writes their file.
// kubeadm goes by the patches' names, and this one sorts before the user's, which therefore win.
func KubeletPatch(k *spec.Kubernetes, h *spec.Host) File {
	return File{Path: path.Join(h.Node.PatchesDir, spec.KubeletTarget+"+merge.yaml"), Mode: 0o644, Content: templates.KubeletPatch(k, h)}
}

// These are there while a node's kubelet, or its containerd too, runs with other settings or programs than those on disk.
var (
	NodeRestartMarker       = RestartMarker("node")
	ContainerdRestartMarker = RestartMarker("node-containerd")
)
