package etcd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// definition is a member as files describe it.
type definition struct {
	kind spec.Type
	// version is zero if the files do not tell.
	version spec.Version
	image   spec.Image
	// settings are those that the process gets. written are those in the member's own files, which
	// drop-ins may add to; overriddenBy names the file that has the last word on each.
	settings, written etcdflag.Settings
	overriddenBy      map[string]string
	environment       map[string]string
	// options is what else shapes the process, such as a container's limits.
	options []string
	// ours tells that etcdspray wrote the files.
	ours bool
	// files starts with the one that holds the settings.
	files []host.File
}

// differences says in what a process with these settings would differ from the wanted member.
func (d *definition) differences(settings etcdflag.Settings, wanted *definition) []string {
	names := etcdflag.Differences(settings, wanted.settings, wanted.version.Minor)
	for _, name := range slices.Sorted(maps.Keys(wanted.environment)) {
		if d.environment[name] != wanted.environment[name] {
			names = append(names, name)
		}
	}
	if d.ours && len(d.environment) > len(wanted.environment) {
		names = append(names, "environment")
	}
	if d.kind == wanted.kind && d.image.Name() != wanted.image.Name() {
		names = append(names, "image")
	}
	if d.kind == wanted.kind && !slices.Equal(d.options, wanted.options) {
		names = append(names, "container options")
	}
	return names
}

// checkOverrides finds a setting that the inventory asks for, and that a restart would not bring about.
func (d *definition) checkOverrides(m *spec.Member) error {
	for _, name := range etcdflag.Differences(d.written, d.settings, m.Host.Version.Minor) {
		if m.Asks(name) {
			return fmt.Errorf("%s: %s sets %s to %q, which wins over the inventory's %q; take it out there, or make the two agree",
				m.Host.Name, cmp.Or(d.overriddenBy[name], "a drop-in of the unit"), name, d.settings[name], d.written[name])
		}
	}
	return nil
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

// snapshot is a host that has just these files.
func (d *definition) snapshot() host.Snapshot {
	files := map[string][]byte{}
	for _, f := range d.files {
		files[f.Path] = f.Content
	}
	return host.Snapshot{Files: files}
}
