package instance

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// dataCheck keeps a member from starting once its data is missing. etcd itself would start empty, under its old ID,
// and its vote could elect a leader that lacks acknowledged writes. Setting the check up restarts nothing.
type dataCheck struct {
	files []host.File
	// activate runs once the files are there. It makes link, if there is one.
	activate script.Script
	link     string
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

func (s *State) dataCheckFiles(check templates.DataCheck) (program, dropIn, service, watch host.File) {
	paths := dataCheckPaths(s.Host.Paths, s.Service)
	check.Script = paths[0]
	program.Content, dropIn.Content, service.Content, watch.Content = check.Render()
	for i, f := range []*host.File{&program, &dropIn, &service, &watch} {
		f.Path, f.Mode = paths[i], 0o644
	}
	return program, dropIn, service, watch
}

func (u unit) dataCheck(m *spec.Member, _ *Definition) dataCheck {
	program, dropIn, _, _ := u.dataCheckFiles(templates.DataCheck{Member: m})
	return dataCheck{files: []host.File{program, dropIn}, activate: script.DaemonReload()}
}

// dataCheck also takes restarts away from Docker, which would pass the check by.
func (c container) dataCheck(m *spec.Member, d *Definition) dataCheck {
	name := m.Name
	if i := slices.IndexFunc(d.options, func(option string) bool { return strings.HasPrefix(option, "--name=") }); i >= 0 {
		name = strings.TrimPrefix(d.options[i], "--name=")
	}
	check := templates.DataCheck{Member: m}
	if bytes.Contains(d.Snapshot().Files[c.wrapperPath()], []byte("--restart")) {
		check.Container = name
	}
	program, dropIn, _, _ := c.dataCheckFiles(check)
	activate := script.Join(script.DaemonReload(), script.DisableContainerRestart(c.Host.Paths.Docker(), name))
	return dataCheck{files: []host.File{program, dropIn}, activate: activate}
}

func (s staticPod) dataCheck(m *spec.Member, _ *Definition) dataCheck {
	program, _, service, watch := s.dataCheckFiles(templates.DataCheck{Member: m, Held: s.pod.NoDataManifest()})
	activate := script.Join(
		script.DaemonReload(),
		script.Systemctl("restart", path.Base(watch.Path)),
		script.Enable(path.Base(service.Path)))
	return dataCheck{files: []host.File{program, service, watch}, activate: activate, link: dataCheckLink(s.Service)}
}

// DataCheckTasks sets the check up for a member that has its data. If the plan has removed it, what was observed no longer counts.
func (s *State) DataCheckTasks(m *spec.Member, d *Definition, removed bool) []tasks.Task {
	check := s.Runtime(d.Type).dataCheck(m, d)
	isActive := !s.Has(dataCheckPending) && (check.link == "" || s.Host.Exists(check.link))
	if !removed && len(s.Host.Changed(check.files...)) == 0 && isActive {
		return s.Host.RepairModes(s.Service.Name+".data-check", check.files...)
	}
	// A run that is cut short before the end leaves the marker, and the next does all this again.
	marker := host.File{Path: s.Path(dataCheckPending), Mode: 0o644}
	task := s.Task("data-check", "keep "+m.Name+" from starting without data",
		s.Host.Write(append([]host.File{marker}, check.files...)...),
		s.Host.Run(check.activate, script.Remove(marker.Path)))
	task.Diff = s.Host.Diff(check.files...)
	return []tasks.Task{task}
}

// removeDataCheck is empty unless the host has the check.
func (s *State) removeDataCheck() script.Script {
	paths := dataCheckPaths(s.Host.Paths, s.Service)
	if !slices.ContainsFunc(paths, s.Host.Exists) {
		return script.Script{}
	}
	return script.RemoveDataCheck(dataCheckName(s.Service), path.Dir(paths[1]), append(paths, dataCheckLink(s.Service))...)
}
