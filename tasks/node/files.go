package node

import (
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// fileFields stand for the files that take no restart: kernel modules, sysctls, registry mirrors, and the kubelet's patches.
func fileFields(want *spec.Host) ([]managed.Field, map[string]host.File) {
	var fields []managed.Field
	files := map[string]host.File{}
	add := func(f host.File, variables ...string) {
		fields, files[f.Path] = append(fields, managed.Field{Path: []string{f.Path}, Variables: variables}), f
	}
	modules, sysctls := templates.Kernel(want)
	add(host.File{Path: modulesFile, Mode: 0o644, Content: modules}, "kube_proxy_mode", "kube_proxy_ipvs_modules")
	add(host.File{Path: sysctlFile, Mode: 0o644, Content: sysctls}, "additional_sysctl", "kubelet_protect_kernel_defaults")
	for _, f := range mirrorFiles(want) {
		add(f, "containerd_registries_mirrors")
	}
	for _, f := range host.ConfigFiles(kubeletPatches(want.Node)...) {
		add(f, "kubeadm_patches")
	}
	return fields, files
}

func (p *planner) planFiles(h *host.Host, fields []managed.Field, wanted map[string]host.File) {
	want := p.want.Hosts[h.Name]
	var files []host.File
	var gone []string
	for _, field := range fields {
		file := field.Path[0]
		isOthers := strings.HasPrefix(file, spec.ContainerdHostsDir) && isForeign(h, file) && !h.Exists(host.AdoptedMarker)
		f, isWanted := wanted[file]
		if isOthers || yamltree.Same(h.Files[file], f.Content) {
			continue
		}
		p.differs(spec.Difference{Host: h.Name, Variables: field.Variables, What: file})
		if isWanted {
			files = append(files, f)
		} else {
			gone = append(gone, file)
		}
	}
	for _, patch := range kubeletPatches(want.Node) {
		editsList := slices.ContainsFunc(stepsOf(patch), func(s jsonPatchStep) bool { return !s.isRepeatable() })
		if editsList && slices.Contains(host.PathsOf(files), patch.Path) {
			p.change.Notef("a step of %s that edits a list counts only for nodes that join", path.Base(patch.Path))
		}
	}
	// kubeadm reads ours if somebody upgrades the node by hand.
	if own := host.KubeletPatch(p.want.Kubernetes, want); h.Exists(own.Path) {
		files = append(files, h.Changed(own)...)
	}
	if len(files)+len(gone) == 0 {
		return
	}
	task := h.WriteTask("node.files", "update "+strings.Join(slices.Concat(host.PathsOf(files), gone), ", "), files, h.Remove(gone...))
	// The kernel gets its settings first, from a copy, so that the files are in place only once they are in force.
	if slices.Contains(host.PathsOf(files), sysctlFile) {
		trial := host.File{Path: "/run/etcdspray/sysctl.conf", Mode: 0o644, Content: wanted[sysctlFile].Content}
		load := h.Run(script.LoadKernelSettings(trial.Path), script.Remove(trial.Path))
		task.Do = tasks.Sequence(h.Write(trial), load, task.Do, h.Run(linkSysctls()))
	}
	if slices.Contains(host.PathsOf(files), modulesFile) {
		task.Do = tasks.Sequence(h.Run(script.LoadKernelSettings("/dev/null", want.Node.Modules...)), task.Do)
	}
	p.quiet = append(p.quiet, task)
}
