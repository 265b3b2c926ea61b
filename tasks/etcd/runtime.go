package etcd

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// runtime is all that differs between the types: how one member is defined, started and stopped on its host.
type runtime interface {
	// files defines a member, and read makes sense of such files, whoever wrote them. It gives nil if there are none.
	files(m *spec.Member, start spec.Start) []host.File
	read(files map[string][]byte) *definition
	// stage lists the tasks that bring the binary or the image, while the old member still runs.
	stage(p *planner, m *spec.Member) ([]tasks.Task, error)
	// start does not wait for the member. It returns a check that fails once the member has crashed.
	start(ctx context.Context, v spec.Version) (crashed tasks.Action, err error)
	// stop waits until the process is gone, and keeps it from coming back.
	stop(ctx context.Context) error
	// remove deletes the definition of a stopped member.
	remove(ctx context.Context) error
	logScript() string
}

func (s *site) runtime(t spec.Type) runtime {
	switch t {
	case spec.TypeDocker:
		return container{unit{s}}
	case spec.TypeKubeadm:
		return staticPod{s, host.Pod{Host: s.host, Name: s.service.Name, Program: "etcd", Owns: s.owns}}
	}
	return binary{unit{s}}
}

// definition is a member as files describe it.
type definition struct {
	kind spec.Type
	// version is zero if the files do not tell.
	version     spec.Version
	image       spec.Image
	settings    etcdflag.Settings
	environment map[string]string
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
