package node

import (
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

func containerdTask(h *host.Host, want *spec.Host) tasks.Task {
	_, unit := templates.Containerd(want)
	var files []host.File
	if !isForeign(h, containerdConfig) || isAsPackaged(h) {
		files = append(files, configFile(want))
	}
	if !hasUnit(h, "containerd") || templates.IsOurs(h.Files[unitFile("containerd")]) {
		proxy := want.Node.Containerd.Proxy
		hasPassword := strings.Contains(proxy.HTTP+proxy.HTTPS, "@")
		files = append(files, host.File{Path: unitFile("containerd"), Mode: 0o640, Content: unit, Secret: hasPassword},
			host.File{Path: containerdLimits, Mode: 0o644, Content: templates.ContainerdLimits(want)})
	}
	if !h.Exists(crictlConfig) {
		files = append(files, host.File{Path: crictlConfig, Mode: 0o644, Content: templates.Crictl(want)})
	}
	start := h.Run(script.DaemonReload(), script.Enable("--now", "containerd"))
	return h.WriteTask("node.containerd", "start containerd", h.Changed(files...), start)
}

func configFile(want *spec.Host) host.File {
	config, _ := templates.Containerd(want)
	hasLogins := len(want.Node.Containerd.Logins) > 0
	return host.ConfigFiles(spec.ConfigFile{Path: containerdConfig, Content: config, Secret: hasLogins})[0]
}

// mirrorFiles has a hosts.toml for each registry with mirrors.
func mirrorFiles(want *spec.Host) []host.File {
	files := host.ConfigFiles(want.Node.Containerd.Mirrors...)
	for i, f := range files {
		files[i].Content = templates.Marked(f.Content)
	}
	return files
}

// mirrorTasks need no restart, since containerd reads these files for each pull.
func mirrorTasks(h *host.Host, want *spec.Host) []tasks.Task {
	files := slices.DeleteFunc(h.Changed(mirrorFiles(want)...), func(f host.File) bool { return isForeign(h, f.Path) })
	if len(files) == 0 {
		return nil
	}
	return []tasks.Task{h.WriteTask("node.registry-mirrors", "configure registry mirrors", files)}
}

func isForeign(h *host.Host, file string) bool {
	return h.Exists(file) && !templates.IsOurs(h.Files[file])
}
