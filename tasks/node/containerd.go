package node

import (
	"bytes"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

func containerdTask(h *host.Host, want *spec.Host) tasks.Task {
	config, unit := templates.Containerd(want)
	var files []host.File
	if !h.Exists(containerdConfig) || templates.IsOurs(h.Files[containerdConfig]) {
		files = append(files, host.File{Path: containerdConfig, Mode: 0o644, Content: config})
	}
	if !hasUnit(h, "containerd") || templates.IsOurs(h.Files[unitFile("containerd")]) {
		proxy := want.Node.Containerd.Proxy
		hasPassword := strings.Contains(proxy.HTTP+proxy.HTTPS, "@")
		files = append(files, host.File{Path: unitFile("containerd"), Mode: 0o640, Content: unit, Secret: hasPassword})
	}
	start := h.Run(script.DaemonReload(), script.Systemctl("enable", "-q", "--now", "containerd"))
	return h.WriteTask("node.containerd", "start containerd", h.Changed(files...), start)
}

// Differences lists the settings in which a containerd that etcdspray set up differs from the inventory.
func Differences(h *host.Host, want *spec.Host) []spec.Difference {
	config, unit := templates.Containerd(want)
	var all []spec.Difference
	compare := func(file string, content []byte, what string, variables ...string) {
		if templates.IsOurs(h.Files[file]) && !bytes.Equal(h.Files[file], content) {
			all = append(all, spec.Difference{Host: h.Name, Variables: variables, What: what})
		}
	}
	compare(containerdConfig, config, "containerd's configuration",
		"containerd_extra_runtime_args", "containerd_use_systemd_cgroup", "containerd_storage_dir", "containerd_state_dir",
		"pod_infra_image_repo", "pod_infra_image_tag", "pod_infra_version")
	compare(unitFile("containerd"), unit, "containerd's proxy", "http_proxy", "https_proxy", "no_proxy", "additional_no_proxy")
	return all
}
