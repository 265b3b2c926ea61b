package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
)

const cniPrograms, cniConfigs = "/opt/cni/bin", "/etc/cni/net.d"

// containerdConfig is what matters of `containerd config dump`, in the versions 2 and 3 of its format.
type containerdConfig struct {
	Version  int
	Disabled []string `toml:"disabled_plugins"`
	Plugins  struct {
		CRI     criConfig `toml:"io.containerd.grpc.v1.cri"`
		Runtime criConfig `toml:"io.containerd.cri.v1.runtime"`
		Images  struct {
			Pinned struct{ Sandbox string } `toml:"pinned_images"`
		} `toml:"io.containerd.cri.v1.images"`
	}
}

type criConfig struct {
	Sandbox string `toml:"sandbox_image"`
	CNI     struct {
		BinDir  string   `toml:"bin_dir"`
		BinDirs []string `toml:"bin_dirs"`
		ConfDir string   `toml:"conf_dir"`
	}
	Containerd struct {
		Default  string `toml:"default_runtime_name"`
		Runtimes map[string]struct{ Options struct{ SystemdCgroup bool } }
	}
}

func askContainerd(h *Host, q *host.Query) {
	if h.KeepsContainerd {
		q.Scripts["containerd config"] = script.Command("containerd", "config", "dump")
	}
}

func (c *check) checkContainerd() {
	if !c.KeepsContainerd {
		return
	}
	fix := func(what string) string {
		return "in /etc/containerd/config.toml, " + what + ", and restart containerd on one host at a time"
	}
	var config containerdConfig
	if err := toml.Unmarshal([]byte(c.Outputs["containerd config"]), &config); err != nil || config.Version == 0 {
		c.add(Warning, "unchecked", "containerd's configuration cannot be read", "see what `containerd config dump` says")
		return
	}
	if slices.ContainsFunc(config.Disabled, func(plugin string) bool { return slices.Contains(strings.Split(plugin, "."), "cri") }) {
		c.add(Error, "containerd-cri-off", "containerd has CRI turned off, so no kubelet can use it",
			fix("take cri out of disabled_plugins"))
		return
	}
	cri, n := config.Plugins.CRI, c.Want.Node
	if config.Version > 2 {
		cri = config.Plugins.Runtime
		cri.Sandbox = config.Plugins.Images.Pinned.Sandbox
	}
	// From 1.31 on, a kubelet asks containerd 2 for its driver.
	asksRuntime := config.Version > 2 && n.Version.AtLeast(1, 31, 0)
	wantsSystemd := n.Kubelet.CgroupDriver == "systemd"
	if cri.Containerd.Runtimes[cmp.Or(cri.Containerd.Default, "runc")].Options.SystemdCgroup != wantsSystemd && !asksRuntime {
		c.add(Error, "containerd-cgroup-driver", "containerd has another cgroup driver than the kubelet's "+n.Kubelet.CgroupDriver,
			fix(fmt.Sprint("set SystemdCgroup = ", wantsSystemd))+"; or set kubelet_cgroup_driver")
	}
	if c.IsNode && (cri.CNI.BinDir != cniPrograms && !slices.Contains(cri.CNI.BinDirs, cniPrograms) || cri.CNI.ConfDir != cniConfigs) {
		severity := Warning
		if c.cluster.Kubernetes.Network != nil {
			severity = Error
		}
		c.add(severity, "containerd-cni", "containerd does not look for the pod network in "+cniPrograms+" and "+cniConfigs,
			fix("set bin_dir and conf_dir to those"))
	}
	if !strings.HasPrefix(cri.Sandbox, n.Pause.Repository+":") && !strings.HasPrefix(cri.Sandbox, n.Pause.Repository+"@") {
		c.add(Warning, "containerd-pause-image", "containerd will pull its pause image as "+cri.Sandbox+", and no pod starts without it",
			fix("name "+n.Pause.Name()))
	}
}
