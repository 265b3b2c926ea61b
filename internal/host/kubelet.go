package host

import (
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
	// StandaloneKubeletConfig configures a kubelet that runs for etcd alone.
	StandaloneKubeletConfig = "/var/lib/kubelet/standalone.yaml"
)

// KubeletQuery asks how far a host is set up as a node. One that has joined is never installed, so it is spared the versions.
func KubeletQuery() Query {
	return Query{
		Files: []string{KubeletFlags, StandaloneKubeletConfig},
		Exist: []string{KubeletKubeconfig, kubeletLink},
		Scripts: Scripts{
			"kubelet": script.UnlessExists(KubeletKubeconfig, "kubelet", "--version"),
			"kubeadm": script.UnlessExists(KubeletKubeconfig, "kubeadm", "version", "-o", "short"),
		},
	}
}

// HasJoined reports whether the kubelet has a kubeconfig for some cluster.
func (s Snapshot) HasJoined() bool { return s.Exists(KubeletKubeconfig) }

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
