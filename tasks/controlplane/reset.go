package controlplane

import (
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// resetTimeout is for stopping every pod on the host.
const resetTimeout = 30 * time.Minute

// Reset takes a host out of Kubernetes, if kubeadm has run there. Its keys and manifests are moved aside.
// Of kubeadm's own reset it runs only the clean-up, since the rest deletes etcd's data.
func Reset(h *host.Host, want *spec.Host, stamp string) []tasks.Task {
	if want.Node == nil || !h.HasJoined() && !h.Exists(unfinishedMarker) {
		return nil
	}
	task := h.Task("kubeadm.reset", "leave Kubernetes and move "+h.Paths.KubeConfig+" aside", h.Run(
		script.Touch(unfinishedMarker),
		script.Systemctl("stop", "kubelet"),
		script.MoveAside(stamp, h.Paths.KubeConfig, want.Paths.KubeCerts, h.Paths.KubeManifests),
		script.Kubeadm(script.Proxy{}, resetTimeout, "reset", "phase", "cleanup-node", "--cri-socket", want.Node.CRISocket),
		script.RemovePodNetwork(stamp),
		script.Remove(unfinishedMarker, restartMarker)))
	task.Disruptive = true
	return []tasks.Task{task}
}
