package etcd

import (
	"cmp"
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// usualFile has the mode and the owner of a new certificate or key, which a member that does not run as root must be able to read.
func (p *planner) usualFile(h *host.Host, file string) host.File {
	f, wanted := host.File{Path: file, Mode: 0o600}, p.want.Hosts[h.Name]
	if wanted.Type != spec.TypeKubeadm {
		f.Mode, f.Owner, f.Group = 0o640, wanted.Owner, wanted.Group
	}
	if path.Ext(file) == ".crt" {
		f.Mode = 0o644
	}
	f.Owner = cmp.Or(p.memberUser(h), f.Owner)
	return f
}

func (p *planner) memberUser(h *host.Host) string {
	if m := p.want.Main().Member(h.Name); m != nil {
		return p.state.main().site(h.Name).user(m)
	}
	return ""
}

// fileFor keeps the mode and the owner of a file that is written anew.
func (p *planner) fileFor(h *host.Host, file string) host.File {
	have, exists := h.Modes[file]
	if !exists || h.HoldsKey(file) && p.isExposed(h, file) {
		return p.usualFile(h, file)
	}
	return host.File{Path: file, Mode: have.Perm, Owner: have.Owner, Group: have.Group}
}

// isExposed reports a key that anyone may read, or that belongs to a user who has nothing to do with etcd.
func (p *planner) isExposed(h *host.Host, key string) bool {
	have := h.Modes[key]
	owners := []string{"root", p.want.Hosts[h.Name].Owner, p.memberUser(h)}
	return have.Perm&0o027 != 0 || !slices.Contains(owners, have.Owner)
}

// repairKeyModes leaves another tool's cluster as it is.
func (w *certWriter) repairKeyModes(l layout) []tasks.Task {
	isOurs := func(s *site) bool { return s.defined != nil && s.defined.ours }
	if !w.want.PKI.Managed || !slices.ContainsFunc(w.state.main().sites, isOurs) {
		return nil
	}
	places := slices.Clone(l.cas)
	for _, lf := range l.leaves {
		places = append(places, lf.places...)
	}
	var all []tasks.Task
	for _, h := range w.state.hosts {
		var files []host.File
		for _, at := range places {
			if at.host == h && h.Usable() && h.HoldsKey(at.files.Key) && w.isExposed(h, at.files.Key) {
				files = append(files, w.usualFile(h, at.files.Key))
			}
		}
		all = append(all, h.RepairModes(files...)...)
	}
	return all
}
