package controlplane

import (
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// resetTimeout is for stopping every pod on the host.
const resetTimeout = 30 * time.Minute

// Reset takes a host out of Kubernetes, if kubeadm has run there. Its keys and manifests are moved aside.
// Of kubeadm's own reset it runs only the clean-up, since the rest deletes etcd's data.
func Reset(h *host.Host, want *spec.Host, stamp string) []tasks.Task {
	if want.Node == nil {
		return nil
	}
	return Leave(h, want.Paths, want.Node.CRISocket, stamp)
}

// Leave is Reset for a host that the inventory need not have as a node.
func Leave(h *host.Host, paths spec.Paths, criSocket, stamp string) []tasks.Task {
	if !h.HasJoined() && !h.Exists(unfinishedMarker) {
		return nil
	}
	var endTimer script.Script
	if timer := timerPaths(h.Paths); h.Exists(timer[2]) {
		endTimer = script.RemoveTimer(timerName, timer...)
	}
	markers := []string{managed.RecordFile, rewriteMarker, kubeletRestartMarker, host.NodeRestartMarker}
	for _, name := range podNames {
		markers = append(markers, host.RestartMarker(name))
	}
	task := h.Task("kubeadm.reset", "leave Kubernetes and move "+h.Paths.KubeConfig+" aside", h.Run(
		script.Touch(unfinishedMarker),
		endTimer,
		script.Systemctl("stop", "kubelet"),
		script.MoveAside(stamp, h.Paths.KubeConfig, paths.KubeCerts, h.Paths.KubeManifests),
		script.Kubeadm(script.Proxy{}, resetTimeout, "reset", "phase", "cleanup-node", "--cri-socket", criSocket),
		script.RemovePodNetwork(stamp),
		script.Remove(append(markers, unfinishedMarker)...)))
	task.Disruptive = true
	return []tasks.Task{task}
}

// StopLeaving lets the API server of a control plane that leaves hand its clients over, while it still has its etcd member.
func StopLeaving(h *host.Host) []tasks.Task {
	pod := podOn(h, host.APIServer)
	if !h.Exists(pod.Manifest()) {
		return nil
	}
	task := h.Task("apiserver.stop", "stop the API server", pod.Stop)
	task.Disruptive = true
	return []tasks.Task{task}
}
