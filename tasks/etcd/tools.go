package etcd

import (
	"bytes"
	"fmt"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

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
	wrapper := etcdctlWrapper(p.want.Main().Member(h.Name))
	have := h.Files[wrapper.Path]
	// Another tool's wrapper stays if it works. Kubespray's names no endpoint, so it takes etcdctl's default.
	works := bytes.Contains(have, []byte(m.Host.Certs.CA.Cert)) && (p.want.Main().Member(h.Name).LocalURL() == "https://127.0.0.1:2379" || bytes.Contains(have, []byte("endpoints")))
	switch {
	case bytes.Equal(have, wrapper.Content):
		all = append(all, h.RepairModes(wrapper)...)
	case templates.IsOurs(have) || !works:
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
