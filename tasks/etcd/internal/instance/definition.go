package instance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Definition is a member as files describe it.
type Definition struct {
	Type spec.Type
	// Version is zero if the files do not tell.
	Version spec.Version
	Image   spec.Image
	// Settings are those that the process gets.
	Settings etcdflag.Settings
	// Ours tells that etcdspray wrote the files.
	Ours bool
	// Files starts with the one that holds the settings.
	Files []host.File

	// written are the settings in the member's own files, which drop-ins may add to.
	written etcdflag.Settings
	// overriddenBy names the file that has the last word on each setting.
	overriddenBy map[string]string
	environment  map[string]string
	// options is what else shapes the process, such as a container's limits.
	options []string
}

// Define gives the definition that a member should have on this host.
func (s *State) Define(m *spec.Member, start spec.Start) *Definition {
	r := s.Runtime(m.Host.Type)
	files := map[string][]byte{}
	for i, f := range r.Files(m, start) {
		if i == 0 && len(m.Inherited) > 0 {
			f.Content = append(f.Content, inheritedComment+strings.Join(m.Inherited, " ")+"\n"...)
		}
		files[f.Path] = f.Content
	}
	d := r.read(files)
	d.Version = m.Host.Version
	return d
}

// Differences says in what a process with these settings would differ from the wanted member.
func (d *Definition) Differences(settings etcdflag.Settings, wanted *Definition) []string {
	names := etcdflag.Differences(settings, wanted.Settings, wanted.Version.Minor)
	for _, name := range slices.Sorted(maps.Keys(wanted.environment)) {
		if d.environment[name] != wanted.environment[name] {
			names = append(names, name)
		}
	}
	if d.Ours && len(d.environment) > len(wanted.environment) {
		names = append(names, "environment")
	}
	if d.Type == wanted.Type && d.Image.Name() != wanted.Image.Name() {
		names = append(names, "image")
	}
	if d.Type == wanted.Type && !slices.Equal(d.options, wanted.options) {
		names = append(names, "container options")
	}
	return names
}

// CheckOverrides finds a setting that the inventory asks for, and that a restart would not bring about.
func (d *Definition) CheckOverrides(m *spec.Member) error {
	for _, name := range etcdflag.Differences(d.written, d.Settings, m.Host.Version.Minor) {
		if m.Asks(name) {
			return fmt.Errorf("%s: %s sets %s to %q, which wins over the inventory's %q; take it out there, or make the two agree",
				m.Host.Name, cmp.Or(d.overriddenBy[name], "a drop-in of the unit"), name, d.Settings[name], d.written[name])
		}
	}
	return nil
}

// Snapshot is a host that has just these files.
func (d *Definition) Snapshot() host.Snapshot {
	files := map[string][]byte{}
	for _, f := range d.Files {
		files[f.Path] = f.Content
	}
	return host.Snapshot{Files: files}
}

// DescribeChange names what the next definition leaves out, so that nothing that someone has added goes in silence.
func (s *State) DescribeChange(next *Definition) tasks.Remarks {
	var remarks tasks.Remarks
	if s.Defined == nil {
		return remarks
	}
	if lost := s.DefinedRuntime().losses(next); lost != nil {
		remarks.Notef("%s: the new files of %s do not keep %s", s.Host.Name, s.Service.Name, strings.Join(lost, "; "))
	}
	if dropIns := (unit{s}).dropIns(); dropIns != nil && next.Type != spec.TypeKubeadm {
		remarks.Notef("%s: these go on applying to %s: %s", s.Host.Name, s.Service.Name, strings.Join(dropIns, ", "))
	}
	return remarks
}

// splitEnvironment tells etcd's own variables from the others.
func splitEnvironment(vars map[string]string) (etcdflag.Settings, map[string]string) {
	var own []string
	others := map[string]string{}
	for name, value := range vars {
		switch {
		case strings.HasPrefix(name, "ETCD_"):
			own = append(own, name+"="+value)
		case !strings.HasPrefix(name, "ETCDCTL_"):
			others[name] = value
		}
	}
	return etcdflag.FromEnv(own), others
}

func settingsOf(p host.Process) etcdflag.Settings {
	settings := etcdflag.FromEnv(p.Env)
	maps.Copy(settings, etcdflag.FromArgs(p.Args))
	return settings
}
