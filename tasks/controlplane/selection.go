package controlplane

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// selection is what the inventory manages on one control plane.
type selection struct {
	cluster []managed.Field
	pods    map[string][]managed.Field
	files   []spec.ConfigFile
	// patches holds the content of each by its name, or nil for one that is to go.
	patches map[string][]byte
}

func (p *settingsPlanner) selectOn(h *host.Host) selection {
	k := p.want.Kubernetes
	sel := selection{pods: map[string][]managed.Field{}, files: p.selectFiles(h), patches: p.selectPatches(h)}
	sel.cluster = p.change.Select(p.isSetForCluster, h, "kubeadm", clusterFields(k, clusterVariables))
	for _, c := range componentsOf(k) {
		sel.pods[c.name] = p.change.Select(p.isSetForCluster, h, c.name, c.fields(k))
	}
	return sel
}

// selectFiles counts a file as asked for along with the flag that names it. One that no flag names any more stays where it is.
func (p *settingsPlanner) selectFiles(h *host.Host) []spec.ConfigFile {
	k := p.want.Kubernetes
	files := slices.Clone(k.Files)
	fields := make([]managed.Field, len(files))
	for i, f := range files {
		for _, c := range componentsOf(k) {
			files[i].Variables = slices.Concat(files[i].Variables, c.askingFor(f.Path))
		}
		fields[i] = managed.Field{Path: []string{f.Path}, Variables: files[i].Variables}
	}
	fields = p.change.Select(p.isSetForCluster, h, "control plane files", fields)
	return slices.DeleteFunc(files, func(file spec.ConfigFile) bool {
		return !slices.ContainsFunc(fields, func(f managed.Field) bool { return f.Name() == file.Path })
	})
}

func (p *settingsPlanner) selectPatches(h *host.Host) map[string][]byte {
	var fields []managed.Field
	wanted, selected := map[string][]byte{}, map[string][]byte{}
	for _, f := range p.want.Hosts[h.Name].Node.Patches {
		if name := path.Base(f.Path); !strings.HasPrefix(name, spec.KubeletTarget) {
			fields = append(fields, managed.Field{Path: []string{name}, Variables: f.Variables})
			wanted[name] = f.Content
		}
	}
	for _, f := range p.change.Select(p.IsSet, h, "control plane patches", fields) {
		selected[f.Name()] = wanted[f.Name()]
	}
	return selected
}

// isPatched reports whether a patch for a pod speaks of a field, and so has the last word on it.
func (sel selection) isPatched(pod string, f managed.Field) bool {
	word := f.Path[len(f.Path)-1]
	for name, patch := range sel.patches {
		if strings.HasPrefix(name, pod) && (bytes.Contains(patch, []byte(word+"=")) || bytes.Contains(patch, []byte(word+`"`))) {
			return true
		}
	}
	return false
}
