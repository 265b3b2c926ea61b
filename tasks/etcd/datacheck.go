package etcd

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// dataCheck keeps a member from starting once its data is missing. etcd itself would start empty, under its old ID,
// and its vote could elect a leader that lacks acknowledged writes. Setting the check up restarts nothing.
type dataCheck struct {
	files []host.File
	// activate runs once the files are there. It makes link, if there is one.
	activate, link string
}

func dataCheckName(service spec.Service) string { return service.Name + "-data-check" }

// dataCheckPaths lists the script, a unit's drop-in, and the two units that a static pod has in its place.
func dataCheckPaths(paths spec.Paths, service spec.Service) []string {
	units := "/etc/systemd/system/" + dataCheckName(service)
	return []string{paths.Program(dataCheckName(service)), service.UnitFile() + ".d/etcdspray.conf", units + ".service", units + ".path"}
}

func dataCheckLink(service spec.Service) string {
	return "/etc/systemd/system/kubelet.service.wants/" + dataCheckName(service) + ".service"
}

func (s *site) dataCheckFiles(check templates.DataCheck) (script, dropIn, service, watch host.File) {
	paths := dataCheckPaths(s.host.Paths, s.service)
	check.Script = paths[0]
	script.Content, dropIn.Content, service.Content, watch.Content = check.Render()
	for i, f := range []*host.File{&script, &dropIn, &service, &watch} {
		f.Path, f.Mode = paths[i], 0o644
	}
	return script, dropIn, service, watch
}

func (u unit) dataCheck(m *spec.Member, _ *definition) dataCheck {
	script, dropIn, _, _ := u.dataCheckFiles(templates.DataCheck{Member: m})
	return dataCheck{files: []host.File{script, dropIn}, activate: "systemctl daemon-reload\n"}
}

// dataCheck also takes restarts away from Docker, which would pass the check by.
func (c container) dataCheck(m *spec.Member, d *definition) dataCheck {
	name := m.Name
	if i := slices.IndexFunc(d.options, func(option string) bool { return strings.HasPrefix(option, "--name=") }); i >= 0 {
		name = strings.TrimPrefix(d.options[i], "--name=")
	}
	check := templates.DataCheck{Member: m}
	if bytes.Contains(d.snapshot().Files[c.wrapper(nil).Path], []byte("--restart")) {
		check.Container = name
	}
	script, dropIn, _, _ := c.dataCheckFiles(check)
	activate := host.Sh(`systemctl daemon-reload
if %[1]s container inspect %[2]s >/dev/null 2>&1; then %[1]s update --restart=no %[2]s >/dev/null; fi
`, c.host.Paths.Docker(), name)
	return dataCheck{files: []host.File{script, dropIn}, activate: activate}
}

func (s staticPod) dataCheck(m *spec.Member, _ *definition) dataCheck {
	script, _, service, watch := s.dataCheckFiles(templates.DataCheck{Member: m, Held: s.pod.Held()})
	activate := host.Sh("systemctl daemon-reload; systemctl restart %s; systemctl enable -q %s\n", path.Base(watch.Path), path.Base(service.Path))
	return dataCheck{files: []host.File{script, service, watch}, activate: activate, link: dataCheckLink(s.service)}
}

// dataCheckTasks sets the check up for a member that has its data. If the plan has dropped it, what was observed no longer counts.
func (s *site) dataCheckTasks(m *spec.Member, d *definition, dropped bool) []tasks.Task {
	check := s.runtime(d.kind).dataCheck(m, d)
	isActive := !s.marked(checkPending) && (check.link == "" || s.host.Exists(check.link))
	if !dropped && len(s.host.Changed(check.files...)) == 0 && isActive {
		return s.host.RepairModes(check.files...)
	}
	// A run that is cut short before the end leaves the marker, and the next does all this again.
	task := s.host.Task("keep "+m.Name+" from starting without its data",
		s.host.Write(append([]host.File{{Path: s.marker(checkPending), Mode: 0o644}}, check.files...)...),
		s.host.Run(check.activate+host.Sh("rm %s", s.marker(checkPending))))
	task.Diff = s.host.Diff(check.files...)
	return []tasks.Task{task}
}

// dropDataCheck is nil unless the host has the check.
func (s *site) dropDataCheck() tasks.Action {
	paths := dataCheckPaths(s.host.Paths, s.service)
	if !slices.ContainsFunc(paths, s.host.Exists) {
		return nil
	}
	name := dataCheckName(s.service)
	return s.host.Run(host.Sh("systemctl stop %s %s 2>/dev/null || :\n", name+".path", name+".service") +
		"rm -f " + host.Words(dataCheckLink(s.service)) + host.Words(paths...) +
		host.Sh("\nrmdir %s 2>/dev/null || :\nsystemctl daemon-reload", path.Dir(paths[1])))
}
