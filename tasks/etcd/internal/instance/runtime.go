package instance

import (
	"context"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Runtime is all that differs between the types: how one member is defined, started and stopped on its host.
type Runtime interface {
	// Files defines a member, and read makes sense of such files, whoever wrote them. It gives nil if there are none.
	Files(m *spec.Member, start spec.Start) []host.File
	read(files map[string][]byte) *Definition
	// losses names what the host's present definition has, and the files of the next one, of whatever type, do not.
	losses(next *Definition) []string
	// user is whom the host has the member run as, or "".
	user() string
	// dataCheck keeps the member, under a definition, from starting without its data.
	dataCheck(m *spec.Member, d *Definition) dataCheck

	// Download lists the tasks that bring the binary or the image, while the old member still runs.
	Download(store *artifact.Store, m *spec.Member) ([]tasks.Task, error)
	// start does not wait for the member. It returns a check that fails once the member has crashed.
	start(ctx context.Context, v spec.Version) (crashed tasks.Action, err error)
	// Stop waits until the process is gone, and keeps it from coming back.
	Stop(ctx context.Context) error
	// remove deletes the definition of a stopped member.
	remove(ctx context.Context) error
	log() script.Script

	// Rollback says how a member gets back from the next type and version to its present definition.
	Rollback(next *spec.Host) Rollback
	// Refresh makes the next start like the present one, and restarts nothing. current is the host's own definition, or a planned one.
	Refresh(current, wanted *Definition) Refresh

	// FollowsFiles tells that the member restarts by itself when its definition is written.
	FollowsFiles() bool
	// SharesBinary tells that the events cluster runs what the main cluster has installed.
	SharesBinary() bool
}

// Rollback is the way back from a restart.
type Rollback struct {
	Definition *Definition
	// Save keeps what the way back needs, and Discard deletes what is left over after success.
	Save, Discard script.Script
}

// Refresh is the files to write, and what to run after that.
type Refresh struct {
	Files  []host.File
	Script script.Script
}

// Runtime gives that of a type.
func (s *State) Runtime(t spec.Type) Runtime {
	switch t {
	case spec.TypeDocker:
		return container{unit{s}}
	case spec.TypeKubeadm:
		return staticPod{s, host.Pod{Host: s.Host, Name: s.Service.Name, Program: "etcd", Owns: s.owns}}
	}
	return binary{unit{s}}
}

// DefinedRuntime is that of the host's definition, which must be there.
func (s *State) DefinedRuntime() Runtime { return s.Runtime(s.Defined.Type) }
