package etcd

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/templates"
)

// Files lists the text files that a member of a new cluster gets.
func Files(etcd *spec.Etcd, m *spec.Member) []host.File {
	s := &site{host: &host.Host{Name: m.Host.Name, Paths: m.Host.Paths}, service: m.Service}
	start := spec.Founding(etcd.Founders())
	if m.Bootstrap {
		start = spec.Founding(slices.DeleteFunc(slices.Clone(etcd.Members), func(m *spec.Member) bool { return !m.Bootstrap }))
	}
	files := s.runtime(m.Host.Type).files(m, start)
	if m.Service == spec.MainService {
		files = append(files, etcdctlWrapper(m))
	}
	return append(files, scheduleFiles(m)...)
}

func etcdctlWrapper(m *spec.Member) host.File {
	return host.File{Path: m.Host.Paths.Program("etcdctl.sh"), Mode: 0o755, Content: templates.Etcdctl(m)}
}
