// Package node gives a host what a kubelet needs, where it is missing, and replaces nothing that an administrator has set up.
// On a node of the cluster, it changes and upgrades the kubelet and containerd, and drains the node where that takes it.
package node

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

const (
	cniDir           = "/opt/cni/bin"
	containerdConfig = "/etc/containerd/config.toml"
	containerdLimits = "/etc/systemd/system/containerd.service.d/limits.conf"
	crictlConfig     = "/etc/crictl.yaml"
	modulesFile      = "/etc/modules-load.d/kubernetes.conf"
	sysctlFile       = "/etc/sysctl.d/90-kubernetes.conf"
	// sysctlLink has that file read once more, after the 99-sysctl.conf that stands for /etc/sysctl.conf.
	sysctlLink = "/etc/sysctl.d/zz-kubernetes.conf"
)

func unitFile(name string) string { return "/etc/systemd/system/" + name + ".service" }

// Query asks what a host has of all this.
func Query() host.Query {
	q := host.KubeletQuery()
	q.Files = append(q.Files, containerdConfig, containerdLimits, modulesFile, sysctlFile, unitFile("containerd"), unitFile("kubelet"),
		containerdDropIn, managed.RecordFile, fstab, selinuxConfig, selinuxEnforce)
	q.Exist = slices.Concat(q.Exist, []string{cniMarker, crictlConfig, restartMarker, sysctlLink},
		[]string{host.NodeRestartMarker, host.ContainerdRestartMarker, host.AdoptedMarker},
		host.PackagedUnits("containerd"), host.PackagedUnits("kubelet"))
	for _, socket := range spec.CRISockets() {
		q.Exist = append(q.Exist, socketPath(socket))
	}
	q.Dirs = append(q.Dirs, spec.ContainerdHostsDir+"/*")
	q.Scripts["programs"] = script.Programs(slices.Concat(programs, packagedPrograms, host.PackageManagers())...)
	q.Scripts["fapolicyd"] = script.ServiceInUse("fapolicyd")
	q.Scripts["swap"] = script.Command("tail", "-n", "+2", "/proc/swaps")
	q.Probes["containers"] = script.ContainerdTasks()
	return q
}

func socketPath(socket string) string { return strings.TrimPrefix(socket, "unix://") }

// Serves reports whether one of the usual runtimes has its socket on the host.
func Serves(h *host.Host, socket string) bool { return h.Exists(socketPath(socket)) }

func hasUnit(h *host.Host, name string) bool {
	return h.Exists(unitFile(name)) || slices.ContainsFunc(host.PackagedUnits(name), h.Exists)
}

// Needs says what a host's kubelet is wanted for.
type Needs struct {
	// StaticPods asks for a running kubelet even before the node is in a cluster.
	StaticPods bool
	// Kubernetes asks for all that kubeadm init or join takes.
	Kubernetes bool
}

// Prepare lists the tasks that make a host ready, to be run in order.
func Prepare(h *host.Host, want *spec.Host, needs Needs, store *artifact.Store) ([]tasks.Task, error) {
	if err := check(h, want.Node); err != nil {
		return nil, fmt.Errorf("%s: %w", h.Name, err)
	}
	all, err := install(h, want.Node, needs, store)
	if err != nil {
		return nil, err
	}
	images := []spec.Image{want.Node.Pause}
	if needs.Kubernetes {
		all = append(all, kernelTask(h, want))
		images = append(images, want.Node.Images...)
	}
	all = append(all, mirrorTasks(h, want)...)
	if want.Node.Runtime == "containerd" && !Serves(h, spec.ContainerdSocket) {
		all = append(all, containerdTask(h, want))
	} else if canConfigure(h, want.Node) {
		all = append(all, configureTask(h, want))
	}
	return append(all, h.ImageTask("node.images", store, host.CRI(want.Node, h.Paths), images...), kubeletTask(h, want, needs)), nil
}

func check(h *host.Host, n *spec.Node) error {
	if n.Runtime != "containerd" && n.CRISocket == spec.CRISockets()[n.Runtime] && !Serves(h, n.CRISocket) {
		return fmt.Errorf("container_manager is %s, and nothing serves %s; only containerd is installed for you, "+
			"so start that runtime or set cri_socket", n.Runtime, n.CRISocket)
	}
	return nil
}

func kernelTask(h *host.Host, want *spec.Host) tasks.Task {
	modules, sysctls := templates.Kernel(want)
	files := h.Changed(
		host.File{Path: modulesFile, Mode: 0o644, Content: modules},
		host.File{Path: sysctlFile, Mode: 0o644, Content: sysctls})
	return h.WriteTask("node.kernel", "load kernel modules and set sysctls", files,
		h.Run(script.LoadKernelSettings(sysctlFile, want.Node.Modules...), linkSysctls()))
}

func linkSysctls() script.Script {
	return script.Join(script.Command("ln", "-sf", path.Base(sysctlFile), sysctlLink), script.Command("sync", path.Dir(sysctlLink)))
}
