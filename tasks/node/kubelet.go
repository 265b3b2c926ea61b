package node

import (
	"bytes"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

func kubeletTask(h *host.Host, want *spec.Host, needs Needs) tasks.Task {
	var files []host.File
	// Kubespray's unit has all its flags from a file that a reset has moved aside.
	isOrphan := bytes.Contains(h.Files[unitFile("kubelet")], []byte(host.KubesprayKubeletFlags)) && !h.Exists(host.KubesprayKubeletFlags)
	if !hasUnit(h, "kubelet") || isOrphan {
		files = append(files, host.File{Path: unitFile("kubelet"), Mode: 0o644, Content: templates.KubeletUnit(want)})
	}
	enable := script.Join(
		script.Command("mkdir", "-p", h.Paths.KubeManifests),
		script.DaemonReload(),
		script.Enable("kubelet"))
	if !needs.StaticPods || h.HasJoined() {
		return h.WriteTask("node.enable-kubelet", "enable the kubelet", files, h.Run(enable))
	}
	files = h.Changed(append(files, host.StandaloneKubeletFiles(want)...)...)
	return h.WriteTask("node.start-kubelet", "start the kubelet for static pods", files,
		h.Run(enable, script.Systemctl("restart", "kubelet")))
}

// StopStandalone ends a kubelet that ran for etcd alone.
func StopStandalone(h *host.Host) tasks.Task {
	return h.Task("node.stop-kubelet", "stop the kubelet",
		h.Run(script.Disable("--now", "kubelet")),
		h.Remove(host.StandaloneKubeletConfig, host.KubeletFlags))
}
