package etcd

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// finish lists what a voter's host needs beyond a running member. None of it restarts anything.
func (r *rollout) finish(x *seat) ([]tasks.Task, error) {
	o := r.occupants[x]
	// A command for one member tells the others of the new list, unless that would slip other changes into their files.
	if !x.usable {
		if r.findDrift(o, &seat{}); o.drift != nil {
			return nil, nil
		}
		return r.refresh(x)
	}
	all, err := r.refresh(x)
	if err != nil {
		return nil, err
	}
	tools, err := r.tools(o.site.host, o.want, o.member == nil || o.want.Host.Backup.Calendar != nil)
	return slices.Concat(all, tools, o.site.schedule(o.want, o.member == nil || r.wiped(x))), err
}

func (r *rollout) wiped(x *seat) bool {
	return slices.ContainsFunc(r.moves, func(m move) bool { return m.verb == wipe && m.seats[0] == x })
}

// refresh makes the files on disk say what runs, so that the next start brings no surprise.
func (r *rollout) refresh(x *seat) ([]tasks.Task, error) {
	o := r.occupants[x]
	s, m, current := o.site, o.want, r.planned[x]
	var script string
	if s.marked(founding) || r.moves[0].verb == found {
		script = host.Sh("rm -f %s\n", s.marker(founding))
	}
	launched := current != nil
	if !launched {
		current = s.defined
	}
	var files []host.File
	if current != nil && current.kind != spec.TypeKubeadm {
		wanted := r.define(s, m, r.joining())
		if current.ours || current.differences(current.settings, wanted) != nil || current.files[1].Content == nil {
			files = changedFrom(current, wanted)
		}
		if !launched && !s.host.Exists(enabledLink(s.service)) || files != nil && files[len(files)-1].Path != s.service.EnvFile() {
			script += host.Sh("systemctl enable -q %s; systemctl daemon-reload\n", s.service.Name)
		}
		if !launched && current.kind == spec.TypeHost && current.version != m.Host.Version && r.first("stage", s.host) {
			staging, err := r.stageBinary(s.host, m.Host)
			if err != nil {
				return nil, fmt.Errorf("%s: the etcd binary is not the one that runs: %w", x.name, err)
			}
			r.setup, script = append(r.setup, staging), script+activateScript(s.host, m.Host.Version)
		}
	}
	if files == nil && script == "" {
		return nil, nil
	}
	task := s.host.Task("bring the files of "+m.Name+" up to date", s.host.Write(files...), s.host.Run(script))
	if current != nil {
		task.Diff = snapshotOf(current).Diff(files...)
	}
	return []tasks.Task{task}, nil
}

func snapshotOf(d *definition) host.Snapshot {
	files := map[string][]byte{}
	for _, f := range d.files {
		files[f.Path] = f.Content
	}
	return host.Snapshot{Files: files}
}

func changedFrom(current, wanted *definition) []host.File {
	if files := snapshotOf(current).Changed(wanted.files...); len(files) > 0 {
		return files
	}
	return nil
}

// tools lists the tasks for etcdctl and the like, once for each host.
// Unless they are needed, a release without a known checksum gives a warning and no error.
func (p *planner) tools(h *host.Host, m *spec.Member, needed bool) ([]tasks.Task, error) {
	if !p.first("tools", h) {
		return nil, nil
	}
	var all []tasks.Task
	if installedVersion(h, "etcdctl") != m.Host.Version || !h.Exists(m.Host.SnapshotTool()) && m.Host.Version.Minor > 4 {
		switch err := p.Store.Check(m.Host.Archive); {
		case err == nil:
			all = append(all, toolsTask(p, h, m.Host))
		case needed:
			return nil, fmt.Errorf("%s needs etcdctl: %w", h.Name, err)
		default:
			p.warnf("etcdctl is not installed: %v", err)
		}
	}
	wrapper := etcdctlWrapper(m)
	if have := h.Files[wrapper.Path]; templates.IsOurs(have) && !bytes.Equal(have, wrapper.Content) || !bytes.Contains(have, []byte(m.Host.Certs.CA.Cert)) {
		all = append(all, h.WriteTask("write "+wrapper.Path, []host.File{wrapper}))
	}
	if m.Host.Type != spec.TypeKubeadm {
		all = append(all, p.trustStoreTasks(h)...)
	}
	return all, nil
}

func toolsTask(p *planner, h *host.Host, want *spec.Host) tasks.Task {
	task := h.InstallTask(p.Store, want.Archive, true, func(program string) string {
		if program == "etcdctl" || program == "etcdutl" {
			return h.Paths.Program(program)
		}
		return ""
	})
	task.Name = "install etcdctl " + want.Version.String()
	return task
}

// trustStores are where Kubespray adds etcd's CA to the system's own. The first whose telltale exists is the host's.
var trustStores = []struct{ telltale, file, update string }{
	{"/etc/pki/ca-trust/source/anchors", "/etc/pki/ca-trust/source/anchors/etcd-ca.crt", "update-ca-trust extract"},
	{"/etc/pki/trust/anchors", "/etc/pki/trust/anchors/etcd-ca.pem", "update-ca-certificates"},
	{"/usr/share/flatcar", "/etc/ssl/certs/etcd-ca.pem", "update-ca-certificates"},
	{"/etc/ca-certificates.conf", "/usr/local/share/ca-certificates/etcd-ca.crt", "update-ca-certificates"},
}

func (p *planner) trustStoreTasks(h *host.Host) []tasks.Task {
	for _, store := range trustStores {
		if !h.Exists(store.telltale) {
			continue
		}
		if p.trust.next != nil || shareCertificate(pki.Certificates(h.Files[store.file]), p.trust.bundle) {
			return nil
		}
		file := host.File{Path: store.file, Mode: 0o644, Content: pki.Encode(p.trust.bundle...)}
		return []tasks.Task{h.Task("add etcd's CA to the system's trust store", h.Write(file), h.Run(store.update+" >/dev/null"))}
	}
	return nil
}
