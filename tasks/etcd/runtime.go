package etcd

import (
	"context"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// runtime is all that differs between the types: how one member is defined, started and stopped on its host.
type runtime interface {
	// files defines a member, and read makes sense of such files, whoever wrote them. It gives nil if there are none.
	files(m *spec.Member, start spec.Start) []host.File
	read(files map[string][]byte) *definition
	// losses names what the host's present definition has, and the files of the next one, of whatever type, do not.
	losses(next *definition) []string
	// user is whom the host has the member run as, or "".
	user() string
	// dataCheck keeps the member, under a definition, from starting without its data.
	dataCheck(m *spec.Member, d *definition) dataCheck
	// stage lists the tasks that bring the binary or the image, while the old member still runs.
	stage(p *planner, m *spec.Member) ([]tasks.Task, error)
	// start does not wait for the member. It returns a check that fails once the member has crashed.
	start(ctx context.Context, v spec.Version) (crashed tasks.Action, err error)
	// stop waits until the process is gone, and keeps it from coming back.
	stop(ctx context.Context) error
	// remove deletes the definition of a stopped member.
	remove(ctx context.Context) error
	logScript() string

	// changeover says how a member gets from its definition to the wanted type and version, and back.
	changeover(next *spec.Host) changeover
	// upkeep makes the next start like the present one, and restarts nothing. current is the site's own definition, or a planned one.
	upkeep(p *planner, m *spec.Member, current, wanted *definition) (upkeep, error)
	// followsFiles tells that the member restarts by itself when its definition is written.
	followsFiles() bool
	// sharesProgram tells that the events cluster runs what the main cluster has installed.
	sharesProgram() bool
}

type changeover struct {
	// keep saves what a rollback needs, and tidy deletes what is left over after success.
	keep, tidy string
	fallback   *definition
}

type upkeep struct {
	files  []host.File
	script string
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

// definedRuntime is that of the site's definition, which must be there.
func (s *site) definedRuntime() runtime { return s.runtime(s.defined.kind) }
