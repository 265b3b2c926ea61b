package controlplane

import (
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// Reset takes a host out of Kubernetes, if kubeadm has run there. Its keys and manifests are moved aside.
// Of kubeadm's own reset it runs only the clean-up, since the rest deletes etcd's data.
func Reset(h *host.Host, want *spec.Host, stamp string) []tasks.Task {
	if want.Node == nil || !node.HasJoined(h) && !h.Exists(unfinishedMarker) {
		return nil
	}
	task := h.Task("leave Kubernetes and move "+h.Paths.KubeConfig+" aside", h.Run(
		host.Touch(unfinishedMarker)+"systemctl stop kubelet\n"+
			host.MoveAside(stamp, h.Paths.KubeConfig, want.Paths.KubeCerts, h.Paths.KubeManifests)+
			host.Sh("kubeadm reset phase cleanup-node --cri-socket %s >/dev/null\n", want.Node.CRISocket)+
			host.Sh("rm -f %s %s", unfinishedMarker, restartMarker)))
	task.Disruptive = true
	return []tasks.Task{task}
}
