package node

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
)

var (
	kubernetesPrograms = []string{"kubeadm", "kubectl", "kubelet"}
	// versionPattern finds one within what a program says of itself.
	versionPattern = regexp.MustCompile(`\d+\.\d+\.\d+`)
)

func versionIn(text string) spec.Version {
	v, _ := spec.ParseVersion(versionPattern.FindString(text))
	return v
}

// askedTools lists the programs whose versions the inventory names, and no Node object tells.
func askedTools(h *host.Host, n *spec.Node, isSet managed.IsSet) []string {
	var names []string
	for _, name := range []string{"crictl", "runc"} {
		if _, installs := n.Files[name]; installs && isSet(h.Name, name+"_version") {
			names = append(names, name)
		}
	}
	return names
}

// compareVersions picks the programs that an upgrade replaces, and names those that stay.
func (p *planner) compareVersions(u *update) {
	n, info := u.want.Node, u.object.Status.NodeInfo
	// obstacle is why not even an upgrade could replace the program, or "".
	replaces := func(program, variable string, has spec.Version, obstacle string) bool {
		if has.IsZero() || has == n.Versions[program] || !p.IsSet(u.Name, variable) {
			return false
		}
		if obstacle == "" && !p.Upgrade {
			obstacle = spec.WhyUpgrade
		}
		p.differs(spec.Difference{Host: u.Name, Variables: []string{variable}, What: program + ", which is " + has.String(), Why: obstacle})
		return obstacle == ""
	}
	if has := versionIn(info.KubeletVersion); replaces("kubelet", "kube_version", has, p.kubeletObstacle(u, has)) {
		u.programs = slices.Clone(kubernetesPrograms)
		if !u.Exists(unitFile("kubelet")) {
			p.change.Notef("kubelet, kubeadm and kubectl are replaced where they are; keep their packages on hold")
		}
	}
	if _, installs := n.Files["containerd"]; installs {
		isOwn := u.Exists(unitFile("containerd"))
		if replaces("containerd", "containerd_version", versionIn(info.ContainerRuntimeVersion), unlessOwn(isOwn)) {
			u.programs, u.restartsContainerd = append(u.programs, "containerd"), true
		}
	}
	for line := range strings.Lines(u.Outputs["tool versions"]) {
		place, says, _ := strings.Cut(line, "\t")
		name, file, _ := strings.Cut(place, " ")
		if replaces(name, name+"_version", versionIn(says), unlessOwn(path.Dir(file) == u.Paths.Bin)) {
			u.programs = append(u.programs, name)
		}
	}
}

// unlessOwn is the obstacle for a program that comes from a package, whose updates would undo ours.
func unlessOwn(isOwn bool) string {
	if isOwn {
		return ""
	}
	return "etcdspray does not replace a runtime that a package has installed"
}

func (p *planner) kubeletObstacle(u *update, has spec.Version) string {
	switch wanted := u.want.Node.Version; {
	case wanted.Compare(has) < 0:
		return "a kubelet has no downgrade"
	case p.Upgrade && wanted.Compare(p.OldestAPIServer) > 0:
		return "a kubelet is never newer than an API server, and one stays at " + p.OldestAPIServer.String()
	}
	return ""
}

// planFetch puts the new programs on a host, beside those in use.
func (p *planner) planFetch(u *update) error {
	programs := u.programs
	if slices.Contains(p.NeedKubeadm, u.Host) {
		programs = spec.Unique(programs, []string{"kubeadm"})
	}
	for _, program := range programs {
		f, dir := u.want.Node.Files[program], u.staged(program)
		if err := p.Store.Check(f); err != nil {
			return err
		}
		task := u.InstallTask("node.fetch-"+program, p.Store, f, program == "containerd" || program == "crictl", func(name string) string {
			return path.Join(dir, cmp.Or(name, program))
		})
		task.Name = "fetch " + f.Name
		p.fetches = append(p.fetches, task)
	}
	if p.Upgrade && (programs != nil || u.Exists(u.Paths.Staging())) {
		p.cleanups = append(p.cleanups, u.Task("node.clean-up", "delete the programs that were kept for the upgrade",
			u.Run(script.RemoveDirectory(u.Paths.Staging()))))
	}
	return nil
}

func (u *update) staged(program string) string {
	return u.Paths.Staged(program, u.want.Node.Versions[program])
}
