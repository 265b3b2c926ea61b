package node

import (
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// packagedSettings are the lines of config.toml in Docker's package, which turns CRI off, and in Debian's, which looks for the
// CNI plugins elsewhere. Neither has the inventory's pause image or cgroup driver.
var packagedSettings = []string{
	`disabled_plugins = ["cri"]`,

	`version = 2`,
	`[plugins]`,
	`[plugins."io.containerd.grpc.v1.cri"]`,
	`[plugins."io.containerd.grpc.v1.cri".cni]`,
	`bin_dir = "/usr/lib/cni"`,
	`conf_dir = "/etc/cni/net.d"`,
	`[plugins."io.containerd.internal.v1.opt"]`,
	`path = "/var/lib/containerd/opt"`,
}

var restartMarker = host.RestartMarker("containerd")

// isAsPackaged reports whether containerd comes from a package, and nobody has configured it or given it a kubelet since.
func isAsPackaged(h *host.Host) bool {
	hasKubelet := h.HasJoined() || h.HasStandaloneKubelet()
	if hasKubelet || h.Exists(unitFile("containerd")) || !hasUnit(h, "containerd") {
		return false
	}
	for line := range strings.Lines(string(h.Files[containerdConfig])) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") && !slices.Contains(packagedSettings, line) {
			return false
		}
	}
	return true
}

// isUnconfigured reports whether the kubelet's containerd still runs with its package's configuration.
func isUnconfigured(h *host.Host, n *spec.Node) bool {
	return n.CRISocket == spec.ContainerdSocket && Serves(h, n.CRISocket) && (isAsPackaged(h) || h.Exists(restartMarker))
}

// runsContainers forbids a restart: Docker's unit may require containerd's, and would take its containers down, etcd among them.
func runsContainers(h *host.Host) bool { return h.Outputs["containers"] != "" }

func canConfigure(h *host.Host, n *spec.Node) bool {
	return isUnconfigured(h, n) && !runsContainers(h)
}

func configureTask(h *host.Host, want *spec.Host) tasks.Task {
	restart := h.Run(script.Systemctl("restart", "containerd"), script.Remove(restartMarker))
	task := h.WriteTask("node.configure-containerd", "configure containerd for the kubelet, and restart it",
		h.Changed(configFile(want)), restart)
	task.Do = tasks.Sequence(h.Run(script.Touch(restartMarker)), task.Do)
	return task
}

// Warnings says what [Prepare] has to leave undone on a host.
func Warnings(h *host.Host, want *spec.Host) []string {
	if !isUnconfigured(h, want.Node) || !runsContainers(h) {
		return nil
	}
	return []string{h.Name + ": containerd has its package's configuration, with which pods may not start, and is not restarted while " +
		"it runs containers; in " + containerdConfig + ", turn CRI on and set the pause image, the cgroup driver and the CNI " +
		"directory " + cniDir + ", and restart containerd on one host at a time"}
}
