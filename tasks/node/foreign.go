package node

import (
	"bytes"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// leftToOthers lists the settings that cannot be applied on a host, since somebody else has set containerd up there.
func leftToOthers(h *host.Host, want *spec.Host) []spec.Difference {
	var all []spec.Difference
	add := func(what string, variables ...string) {
		all = append(all,
			spec.Difference{
				Host: h.Name, Variables: variables, What: what,
				Why: "etcdspray leaves another's containerd as it is until `etcdspray adopt`",
			})
	}
	if !want.Node.UsesContainerd() {
		return nil
	}
	if !ManagesContainerd(h, want.Node) {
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
		add("its unit", limitVariables...)
	}
	for _, f := range mirrorFiles(want) {
		if isForeign(h, f.Path) && !h.Exists(host.AdoptedMarker) {
			add(f.Path, "containerd_registries_mirrors")
		}
	}
	return all
}

// ManagesContainerd holds where its configuration is ours, is about to be, or has been handed over.
func ManagesContainerd(h *host.Host, n *spec.Node) bool {
	switch {
	case !n.UsesContainerd():
		return false
	case h.Exists(host.AdoptedMarker), templates.IsOurs(h.Files[containerdConfig]), canConfigure(h, n):
		return true
	}
	return !h.HasJoined() && !Serves(h, spec.ContainerdSocket) && (isAsPackaged(h) || !h.Exists(containerdConfig))
}

// PlanAdoption makes ours each node's containerd that somebody else has configured.
func PlanAdoption(want *spec.Cluster, nodes []*host.Host) (plan tasks.Plan) {
	var marks []tasks.Task
	for _, h := range nodes {
		if n := want.Hosts[h.Name].Node; n.UsesContainerd() && !ManagesContainerd(h, n) {
			marks = append(marks, h.Task("node.adopt", "mark containerd as etcdspray's", h.Run(script.Touch(host.AdoptedMarker))))
		}
	}
	plan.Add(marks...)
	return plan
}
