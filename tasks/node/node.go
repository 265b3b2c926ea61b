// Package node gives a host what a kubelet needs, where it is missing. It replaces nothing that is there.
package node

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

const (
	cniDir           = "/opt/cni/bin"
	containerdConfig = "/etc/containerd/config.toml"
	modulesFile      = "/etc/modules-load.d/kubernetes.conf"
	sysctlFile       = "/etc/sysctl.d/90-kubernetes.conf"
	kubeletFlags     = "/var/lib/kubelet/kubeadm-flags.env"
	kubeletLogin     = "/etc/kubernetes/kubelet.conf"
	kubeletLink      = "/etc/systemd/system/multi-user.target.wants/kubelet.service"
	standaloneConfig = "/var/lib/kubelet/standalone.yaml"
)

// programs are in the order of installation.
var programs = []string{"runc", "containerd", "crictl", "cni", "kubelet", "kubeadm", "kubectl"}

func unitFile(name string) string { return "/etc/systemd/system/" + name + ".service" }

// Query asks what a host has of all this.
func Query() host.Query {
	q := host.Query{
		Files: []string{containerdConfig, modulesFile, sysctlFile, kubeletFlags, standaloneConfig, unitFile("containerd"), unitFile("kubelet")},
		Exist: []string{kubeletLogin, kubeletLink, path.Join(cniDir, "loopback")},
		Scripts: map[string]string{
			"kubelet":  host.Sh("[ -e %s ] || kubelet --version", kubeletLogin),
			"programs": `for p in ` + host.Words(programs...) + `; do command -v "$p" >/dev/null && echo "$p"; done`,
			"swap":     "tail -n +2 /proc/swaps",
			// A node that has joined is never installed, so it is spared the wait.
			"kubeadm": host.Sh("[ -e %s ] || kubeadm version -o short", kubeletLogin),
		},
	}
	for _, socket := range spec.CRISockets() {
		q.Exist = append(q.Exist, socketPath(socket))
	}
	for _, unit := range []string{"containerd", "kubelet"} {
		q.Exist = append(q.Exist, packagedUnits(unit)...)
	}
	return q
}

func socketPath(socket string) string { return strings.TrimPrefix(socket, "unix://") }

func packagedUnits(name string) []string {
	var units []string
	for _, dir := range []string{"/lib", "/usr/lib", "/usr/local/lib"} {
		units = append(units, dir+"/systemd/system/"+name+".service")
	}
	return units
}

// HasJoined reports whether the host's kubelet has a login to some cluster.
func HasJoined(h *host.Host) bool { return h.Exists(kubeletLogin) }

// KubeadmVersion is that of a kubeadm which is installed on a host that has not joined.
func KubeadmVersion(h *host.Host) spec.Version {
	v, _ := spec.ParseVersion(h.Outputs["kubeadm"])
	return v
}

// KubeletVersion is the same for the kubelet.
func KubeletVersion(h *host.Host) spec.Version {
	v, _ := spec.ParseVersion(strings.TrimPrefix(h.Outputs["kubelet"], "Kubernetes "))
	return v
}

// Serves reports whether one of the usual runtimes has its socket on the host.
func Serves(h *host.Host, socket string) bool { return h.Exists(socketPath(socket)) }

func has(h *host.Host, program string) bool {
	if program == "cni" {
		return h.Exists(path.Join(cniDir, "loopback"))
	}
	return strings.Contains("\n"+h.Outputs["programs"]+"\n", "\n"+program+"\n")
}

func hasUnit(h *host.Host, name string) bool {
	return slices.ContainsFunc(append(packagedUnits(name), unitFile(name)), h.Exists)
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
	if needs.Kubernetes {
		all = append(all, kernel(h, want))
	}
	if want.Node.Runtime == "containerd" {
		all = append(all, containerd(h, want)...)
	}
	images := []spec.Image{want.Node.Pause}
	if needs.Kubernetes {
		images = append(images, want.Node.Images...)
	}
	all = append(all, h.ImageTask(store, host.CRI(want.Node, h.Paths), images...))
	return append(all, kubelet(h, want, needs)), nil
}

func check(h *host.Host, n *spec.Node) error {
	if h.Outputs["swap"] != "" && n.Kubelet.FailSwapOn {
		return errors.New("swap is on, which the kubelet refuses; turn it off, or set kubelet_fail_swap_on: false")
	}
	if n.Runtime != "containerd" && n.CRISocket == spec.CRISockets()[n.Runtime] && !Serves(h, n.CRISocket) {
		return fmt.Errorf("container_manager is %s, and nothing serves %s; only containerd is installed for you, so start that runtime or set cri_socket", n.Runtime, n.CRISocket)
	}
	return nil
}

func install(h *host.Host, n *spec.Node, needs Needs, store *artifact.Store) ([]tasks.Task, error) {
	var all []tasks.Task
	for _, program := range programs {
		f, wanted := n.Files[program]
		forKubernetes := program == "cni" || program == "kubeadm" || program == "kubectl"
		if !wanted || has(h, program) || forKubernetes && !needs.Kubernetes {
			continue
		}
		if err := store.Check(f); err != nil {
			return nil, fmt.Errorf("%s lacks %s: %w", h.Name, program, err)
		}
		all = append(all, installTask(h, program, f, store))
	}
	return all, nil
}

func installTask(h *host.Host, program string, f spec.File, store *artifact.Store) tasks.Task {
	dir, telltale := h.Paths.Bin, program
	switch program {
	case "cni":
		dir, telltale = cniDir, "loopback"
	case "containerd", "crictl":
	default:
		return h.InstallTask(store, f, false, func(string) string { return h.Paths.Program(program) })
	}
	// The program by which a later run judges gets its name last, when the rest is there.
	staged := path.Join(dir, "."+telltale+".new")
	task := h.InstallTask(store, f, true, func(name string) string {
		if name == telltale {
			return staged
		}
		return path.Join(dir, name)
	})
	task.Do = tasks.Sequence(task.Do, h.Run(host.Sh("mv %s %s", staged, path.Join(dir, telltale))))
	return task
}

// kernel puts up with modules that are built in or absent: kubeadm checks the result.
func kernel(h *host.Host, want *spec.Host) tasks.Task {
	modules, sysctls := templates.Kernel(want)
	files := h.Changed(host.File{Path: modulesFile, Mode: 0o644, Content: modules}, host.File{Path: sysctlFile, Mode: 0o644, Content: sysctls})
	return h.WriteTask("load kernel modules and set sysctls", files,
		h.Run(host.Sh("modprobe -q -a overlay br_netfilter || :\nsysctl -q -e -p %s", sysctlFile)))
}

func containerd(h *host.Host, want *spec.Host) []tasks.Task {
	if Serves(h, spec.ContainerdSocket) {
		return nil
	}
	config, unit := templates.Containerd(want)
	var files []host.File
	if !h.Exists(containerdConfig) || templates.IsOurs(h.Files[containerdConfig]) {
		files = append(files, host.File{Path: containerdConfig, Mode: 0o644, Content: config})
	}
	if !hasUnit(h, "containerd") || templates.IsOurs(h.Files[unitFile("containerd")]) {
		proxy := want.Node.Containerd.Proxy
		files = append(files, host.File{Path: unitFile("containerd"), Mode: 0o640, Content: unit, Secret: strings.Contains(proxy.HTTP+proxy.HTTPS, "@")})
	}
	return []tasks.Task{h.WriteTask("start containerd", h.Changed(files...), h.Run("systemctl daemon-reload; systemctl enable -q --now containerd"))}
}

func kubelet(h *host.Host, want *spec.Host, needs Needs) tasks.Task {
	var files []host.File
	if !hasUnit(h, "kubelet") {
		files = append(files, host.File{Path: unitFile("kubelet"), Mode: 0o644, Content: templates.KubeletUnit(want)})
	}
	script := host.Sh("mkdir -p %s; systemctl daemon-reload; systemctl enable -q kubelet\n", h.Paths.KubeManifests)
	if !needs.StaticPods || HasJoined(h) {
		return h.WriteTask("enable the kubelet", files, h.Run(script))
	}
	files = append(files, standaloneFiles(want)...)
	return h.WriteTask("start the kubelet for static pods", h.Changed(files...), h.Run(script+"systemctl restart kubelet"))
}

// UpdateStandalone is nil unless the host's kubelet runs for etcd alone, with other settings than the inventory's.
func UpdateStandalone(h *host.Host, want *spec.Host) *tasks.Task {
	if !IsStandalone(h) || HasJoined(h) || want.Node == nil {
		return nil
	}
	files := h.Changed(standaloneFiles(want)...)
	if len(files) == 0 {
		return nil
	}
	old := slices.Clone(files)
	for i, f := range old {
		old[i].Content = h.Files[f.Path]
	}
	restart := h.Run("systemctl restart kubelet")
	task := h.WriteTask("update the kubelet", files, restart)
	task.Undo = tasks.Sequence(h.Write(old...), restart)
	return &task
}

func standaloneFiles(want *spec.Host) []host.File {
	config, flags := templates.StandaloneKubelet(want, standaloneConfig)
	return []host.File{{Path: standaloneConfig, Mode: 0o644, Content: config}, {Path: kubeletFlags, Mode: 0o644, Content: flags}}
}

// ContainerdDiffers reports whether a containerd that etcdspray set up has other settings than the inventory's.
func ContainerdDiffers(h *host.Host, want *spec.Host) (config, unit bool) {
	wantedConfig, wantedUnit := templates.Containerd(want)
	differs := func(file string, content []byte) bool {
		return templates.IsOurs(h.Files[file]) && !bytes.Equal(h.Files[file], content)
	}
	return differs(containerdConfig, wantedConfig), differs(unitFile("containerd"), wantedUnit)
}

// RunsPods reports whether the host's kubelet is set up for static pods, in a cluster or alone.
func RunsPods(h *host.Host) bool { return HasJoined(h) || IsStandalone(h) && h.Exists(kubeletLink) }

// IsStandalone reports whether the host's kubelet runs for etcd alone.
func IsStandalone(h *host.Host) bool { return templates.IsOurs(h.Files[kubeletFlags]) }

// StopStandalone ends a kubelet that ran for etcd alone.
func StopStandalone(h *host.Host) tasks.Task {
	return h.Task("stop the kubelet", h.Run("systemctl disable -q --now kubelet"), h.Remove(standaloneConfig, kubeletFlags))
}
