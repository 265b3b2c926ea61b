package certs

import (
	"cmp"
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// usualFile has the mode and the owner of a new certificate or key, which a member that does not run as root must be able to read.
func (w *writer) usualFile(h *host.Host, file string) host.File {
	f := host.File{Path: file, Mode: 0o600}
	if wanted := w.Want.Hosts[h.Name]; wanted.Type != spec.TypeKubeadm {
		f = host.File{Path: file, Mode: 0o640, Owner: wanted.Owner, Group: wanted.Group}
	}
	if path.Ext(file) == ".crt" {
		f.Mode = 0o644
	}
	f.Owner = cmp.Or(w.memberUser(h), f.Owner)
	return f
}

func (w *writer) memberUser(h *host.Host) string {
	if m := w.Want.Main().Member(h.Name); m != nil {
		return w.Observed.Main().On(h.Name).User(m)
	}
	return ""
}

// fileFor keeps the mode and the owner of a file that is written anew.
func (w *writer) fileFor(h *host.Host, file string) host.File {
	have, exists := h.Modes[file]
	if !exists || h.HoldsKey(file) && w.isExposed(h, file) {
		return w.usualFile(h, file)
	}
	return host.File{Path: file, Mode: have.Perm, Owner: have.Owner, Group: have.Group}
}

// isExposed reports a key that anyone may read, or that belongs to a user who has nothing to do with etcd.
func (w *writer) isExposed(h *host.Host, key string) bool {
	have := h.Modes[key]
	owners := []string{"root", w.Want.Hosts[h.Name].Owner, w.memberUser(h)}
	return have.Perm&0o027 != 0 || !slices.Contains(owners, have.Owner)
}

// repairKeyModes leaves another tool's cluster as it is.
func (w *writer) repairKeyModes(l layout) []tasks.Task {
	isOurs := func(s *instance.State) bool { return s.Defined != nil && s.Defined.Ours }
	if !w.Want.PKI.Managed || w.Observed.Main().FindInstance(isOurs) == nil {
		return nil
	}
	pairs := slices.Clone(l.cas)
	for _, lf := range l.leaves {
		pairs = append(pairs, lf.copies...)
	}
	var all []tasks.Task
	for _, h := range w.Observed.Hosts {
		var files []host.File
		for _, at := range pairs {
			if at.Host == h && h.Usable() && h.HoldsKey(at.Key) && w.isExposed(h, at.Key) {
				files = append(files, w.usualFile(h, at.Key))
			}
		}
		all = append(all, h.RepairModes("etcd.certificates", files...)...)
	}
	return all
}
