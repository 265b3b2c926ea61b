package node

import (
	"bytes"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/templates"
)

var limitVariables = []string{
	"containerd_limit_open_file_num", "containerd_limit_proc_num", "containerd_limit_core", "containerd_limit_mem_lock",
}

// Differences lists the settings in which what etcdspray has set up on a node differs from the inventory.
func Differences(h *host.Host, want *spec.Host) []spec.Difference {
	config, unit := templates.Containerd(want)
	var all []spec.Difference
	add := func(differs bool, what string, variables ...string) {
		if differs {
			all = append(all, spec.Difference{Host: h.Name, Variables: variables, What: what})
		}
	}
	isStale := func(file string, content []byte) bool {
		return !isForeign(h, file) && !bytes.Equal(h.Files[file], content)
	}
	add(h.Exists(containerdConfig) && isStale(containerdConfig, config), "containerd's configuration",
		"containerd_extra_runtime_args", "containerd_use_systemd_cgroup", "containerd_storage_dir", "containerd_state_dir",
		"pod_infra_image_repo", "pod_infra_image_tag", "pod_infra_version", "containerd_registry_auth")
	if templates.IsOurs(h.Files[unitFile("containerd")]) {
		add(isStale(unitFile("containerd"), unit), "containerd's proxy", "http_proxy", "https_proxy", "no_proxy", "additional_no_proxy")
		add(isStale(containerdLimits, templates.ContainerdLimits(want)), "containerd's limits", limitVariables...)
	}
	for _, f := range mirrorFiles(want) {
		add(isStale(f.Path, f.Content), f.Path, "containerd_registries_mirrors")
	}
	_, sysctls := templates.Kernel(want)
	add(h.Exists(sysctlFile) && isStale(sysctlFile, sysctls), sysctlFile, "additional_sysctl")
	return all
}

// LeftToOthers lists the settings that cannot be applied on a host, since somebody else has set containerd up there.
func LeftToOthers(h *host.Host, want *spec.Host) []spec.Difference {
	var all []spec.Difference
	add := func(what string, variables ...string) {
		all = append(all,
			spec.Difference{Host: h.Name, Variables: variables, What: what, Why: "etcdspray leaves another's containerd as it is"})
	}
	if !want.Node.UsesContainerd() {
		return nil
	}
	isRunning := Serves(h, spec.ContainerdSocket)
	getsOurs := canConfigure(h, want.Node) || !isRunning && isAsPackaged(h)
	if !getsOurs && (isForeign(h, containerdConfig) || isRunning && !h.Exists(containerdConfig)) {
		if !bytes.Contains(h.Files[containerdConfig], []byte(want.Node.Pause.Name())) {
			add("its pause image", "pod_infra_image_repo", "pod_infra_image_tag", "pod_infra_version")
		}
		for _, login := range want.Node.Containerd.Logins {
			if !bytes.Contains(h.Files[containerdConfig], []byte(login.Registry)) {
				add("the login to "+login.Registry, "containerd_registry_auth")
			}
		}
		if !bytes.Contains(h.Files[containerdConfig], []byte(spec.ContainerdHostsDir)) && len(want.Node.Containerd.Mirrors) > 0 {
			add("the config_path of its registries, which must be "+spec.ContainerdHostsDir, "containerd_registries_mirrors")
		}
	}
	if hasUnit(h, "containerd") && !templates.IsOurs(h.Files[unitFile("containerd")]) {
		add("containerd's unit", limitVariables...)
	}
	for _, f := range mirrorFiles(want) {
		if isForeign(h, f.Path) {
			add(f.Path, "containerd_registries_mirrors")
		}
	}
	return all
}
