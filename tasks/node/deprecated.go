package node

import (
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// HasJoined reports whether the host's kubelet has a kubeconfig for some cluster.
//
// Deprecated: use the host's own HasJoined.
func HasJoined(h *host.Host) bool { return h.HasJoined() }

// KubeadmVersion is that of a kubeadm which is installed on a host that has not joined.
//
// Deprecated: use the host's own KubeadmVersion.
func KubeadmVersion(h *host.Host) spec.Version { return h.KubeadmVersion() }

// RunsPods reports whether the host's kubelet is set up for static pods.
//
// Deprecated: use the host's own RunsPods.
func RunsPods(h *host.Host) bool { return h.RunsPods() }

// IsStandalone reports whether the host's kubelet runs for etcd alone.
//
// Deprecated: use the host's own HasStandaloneKubelet.
func IsStandalone(h *host.Host) bool { return h.HasStandaloneKubelet() }
