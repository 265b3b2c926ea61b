package node

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

const (
	fstab         = "/etc/fstab"
	selinuxConfig = "/etc/selinux/config"
	// selinuxEnforce is there only while SELinux is on.
	selinuxEnforce = "/sys/fs/selinux/enforce"
)

// packagedPrograms are those that a node may need of its distribution.
var packagedPrograms = []string{"iptables", "conntrack", "ipset"}

// SystemRequest says what a run does on a host. Defaults count only for what is new there.
type SystemRequest struct {
	Needs
	// GetsMember holds for a host that has no etcd yet.
	GetsMember bool
	IsSet      managed.IsSet
	// InstallsPackages is false if the tag is skipped, and IsOffline true with a bundle.
	InstallsPackages, IsOffline bool
}

// PlanSystem prepares a host's operating system as Kubespray does. Nothing of it restarts a program of the cluster.
func PlanSystem(h *host.Host, want *spec.Host, request SystemRequest) ([]tasks.Task, tasks.Remarks) {
	s := &system{Host: h, want: want, SystemRequest: request}
	s.getsKubelet = request.Kubernetes || request.StaticPods && !h.RunsPods()
	s.planFapolicyd()
	s.planSELinux()
	if want.Node != nil {
		s.planSwap()
		s.planPackages()
	}
	if templates.IsOurs(h.Files[sysctlFile]) && !h.Exists(sysctlLink) && !request.Kubernetes {
		s.add("node.link-sysctls", "have the node's sysctls outlast /etc/sysctl.conf at a boot", linkSysctls())
	}
	return s.tasks, s.remarks
}

type system struct {
	*host.Host
	want *spec.Host
	SystemRequest
	getsKubelet bool
	tasks       []tasks.Task
	remarks     tasks.Remarks
}

func (s *system) add(id, name string, scripts ...script.Script) {
	s.tasks = append(s.tasks, s.Task(id, name, s.Run(scripts...)))
}

func (s *system) planFapolicyd() {
	isAsked := s.getsKubelet || s.GetsMember || s.IsSet(s.Name, "disable_fapolicyd")
	if isAsked && s.want.System.StopsFapolicyd && s.Outputs["fapolicyd"] != "" {
		s.add("node.stop-fapolicyd", "stop and disable fapolicyd", script.Disable("--now", "fapolicyd"))
	}
}

var selinuxMode = regexp.MustCompile(`(?m)^SELINUX=(\w+)`)

func (s *system) planSELinux() {
	const variable = "preinstall_selinux_state"
	mode := s.want.System.SELinux
	enforce, isOn := s.Files[selinuxEnforce]
	configured := selinuxMode.FindSubmatch(s.Files[selinuxConfig])
	switch {
	case !isOn && mode == "enforcing":
		s.remarks.Warnf("%s is enforcing, and SELinux is off on %s; turn it on there, which takes a reboot", variable, s.Name)
	case !isOn || !s.getsKubelet && !s.IsSet(s.Name, variable):
	case (string(enforce) == "1") != (mode == "enforcing") || configured != nil && string(configured[1]) != mode:
		s.add("node.selinux", "set SELinux to "+mode, script.SetSELinux(selinuxConfig, mode))
	}
}

var swapEntry = regexp.MustCompile(`(?m)^[ \t]*[^#\s]+[ \t]+\S+[ \t]+swap(\s|$)`)

// planSwap also covers a node whose swap is off only until its next boot, after which its kubelet would not start.
func (s *system) planSwap() {
	config := slices.Concat(s.Files[s.KubeletConfig()], s.Files[host.StandaloneKubeletConfig])
	isRefused := s.RunsPods() && templates.IsOurs(s.Files[unitFile("kubelet")]) && s.Outputs["swap"] == "" &&
		!bytes.Contains(config, []byte("failSwapOn: false")) && !bytes.Contains(config, []byte(`"failSwapOn": false`))
	isAsked := s.getsKubelet || isRefused || s.RunsPods() && s.IsSet(s.Name, "kubelet_fail_swap_on")
	if isAsked && s.want.Node.Kubelet.FailSwapOn && (s.Outputs["swap"] != "" || swapEntry.Match(s.Files[fstab])) {
		s.add("node.swap-off", "turn swap off, also in "+fstab, script.SwapOff())
	}
}

// planPackages tells those without which kubeadm or the CNI plugins fail from those that kube-proxy's image has too.
func (s *system) planPackages() {
	if !s.Kubernetes {
		return
	}
	n := s.want.Node
	var needed, useful []string
	for _, program := range packagedPrograms {
		switch {
		case isInstalled(s.Host, program), program == "ipset" && !n.NeedsIPSet:
		case program == "iptables", program == "conntrack" && !n.Version.AtLeast(1, 32, 0):
			needed = append(needed, program)
		default:
			useful = append(useful, program)
		}
	}
	managers := slices.DeleteFunc(host.PackageManagers(), func(name string) bool { return !isInstalled(s.Host, name) })
	if !s.InstallsPackages || len(managers) == 0 {
		if needed != nil {
			s.remarks.Warnf("%s lacks %s, which this run does not install; pods may get no network", s.Name, strings.Join(needed, " and "))
		}
		return
	}
	install := func(programs ...string) tasks.Action {
		return s.Run(host.InstallPackages(managers[0], script.Proxy(n.Containerd.Proxy), programs...))
	}
	if all := slices.Concat(needed, useful); needed != nil {
		s.tasks = append(s.tasks, s.Task("node.packages", "install the packages with "+strings.Join(all, ", "), install(all...)))
	} else if useful != nil && !s.IsOffline {
		name := "install " + strings.Join(useful, " and ") + ", if a package source answers"
		s.tasks = append(s.tasks, s.Task("node.packages", name, func(ctx context.Context) error {
			_ = install(useful...)(ctx)
			return context.Cause(ctx)
		}))
	}
}
