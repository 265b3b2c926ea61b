package prepare

import (
	"bytes"
	"fmt"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/certs"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/templates"
)

// Tools gives the tasks for etcdctl and the like, once for each host, and leaves it to the caller where they go.
// Unless they are needed, a release without a known checksum gives a warning and no error.
func (p *Planner) Tools(h *host.Host, want *spec.Host, needed bool) ([]tasks.Task, error) {
	if !p.isFirst("tools", h) {
		return nil, nil
	}
	var all []tasks.Task
	if !instance.HasTools(h, want) {
		switch err := p.Store.Check(want.Archive); {
		case err == nil:
			all = append(all, p.installTools(h, want))
		case needed:
			return nil, fmt.Errorf("%s needs etcdctl: %w", h.Name, err)
		default:
			p.Warnf("etcdctl is not installed: %v", err)
		}
	}
	all = append(all, wrapperTasks(h, p.Want.Main().Member(h.Name))...)
	if want.Type != spec.TypeKubeadm {
		all = append(all, certs.TrustStoreTasks(h, p.Trust)...)
	}
	return all, nil
}

func (p *Planner) installTools(h *host.Host, want *spec.Host) tasks.Task {
	task := h.InstallTask("etcdctl.install", p.Store, want.Archive, true, func(program string) string {
		if program == "etcdctl" || program == "etcdutl" {
			return h.Paths.Program(program)
		}
		return ""
	})
	task.Name = "install etcdctl " + want.Version.String()
	return task
}

// EtcdctlWrapper gives etcdctl a member's certificates.
func EtcdctlWrapper(m *spec.Member) host.File {
	return host.File{Path: m.Host.Paths.Program("etcdctl.sh"), Mode: 0o755, Content: templates.Etcdctl(m)}
}

// wrapperTasks leaves another tool's wrapper if it works. Kubespray's names no endpoint, so it takes etcdctl's default.
func wrapperTasks(h *host.Host, m *spec.Member) []tasks.Task {
	wrapper := EtcdctlWrapper(m)
	have := h.Files[wrapper.Path]
	findsMember := m.LocalURL() == "https://127.0.0.1:2379" || bytes.Contains(have, []byte("endpoints"))
	works := findsMember && bytes.Contains(have, []byte(m.Host.Certs.CA.Cert))
	switch {
	case bytes.Equal(have, wrapper.Content):
		return h.RepairModes("etcdctl.wrapper", wrapper)
	case templates.IsOurs(have) || !works:
		return []tasks.Task{h.WriteTask("etcdctl.wrapper", "write "+wrapper.Path, []host.File{wrapper})}
	}
	return nil
}
