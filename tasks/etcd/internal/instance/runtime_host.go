package instance

import (
	"context"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// binary is the host type. Both clusters of a host run the one binary.
type binary struct{ unit }

func (b binary) read(files map[string][]byte) *Definition {
	d := b.unit.read(files, spec.TypeHost, host.ParseEnvFile)
	if d != nil {
		d.Version = InstalledVersion(b.Host, "etcd")
	}
	return d
}

func (b binary) user() string { return b.configuration(b.Host.Files).user }

func (b binary) Download(store *artifact.Store, m *spec.Member) ([]tasks.Task, error) {
	if InstalledVersion(b.Host, "etcd") == m.Host.Version {
		return nil, nil
	}
	task, err := StageBinary(store, b.Host, m.Host)
	return []tasks.Task{task}, err
}

func (b binary) start(ctx context.Context, v spec.Version) (tasks.Action, error) {
	return b.unit.start(ctx, ActivateBinary(b.Host, v))
}

func (binary) SharesBinary() bool { return true }

func (b binary) Rollback(next *spec.Host) Rollback {
	r := Rollback{Definition: b.Defined}
	// By the time that the events cluster restarts, the binary has moved on with the main cluster.
	if b.Service != spec.MainService {
		r.Definition = new(*b.Defined)
		r.Definition.Version = spec.Version{}
	}
	old, program := b.Defined.Version, b.Host.Paths.Program("etcd")
	// Type docker puts its wrapper in the binary's place.
	replaced := next.Type == spec.TypeHost && next.Version != old || next.Type == spec.TypeDocker
	switch staged := StagedBinary(b.Host, old); {
	case old.IsZero():
	case replaced && b.Service == spec.MainService:
		r.Save = script.UnlessExists(staged, "ln", program, staged)
		r.Discard = script.Remove(staged)
	case next.Type == spec.TypeKubeadm:
		r.Discard = script.RemoveEtcdBinary(program, spec.MainService.UnitFile(), spec.EventsService.UnitFile())
	}
	return r
}

// StageBinary puts a release's etcd beside the one in use, and checks that it is what it claims to be.
func StageBinary(store *artifact.Store, h *host.Host, want *spec.Host) (tasks.Task, error) {
	staged := StagedBinary(h, want.Version)
	task := h.InstallTask("etcd.install", store, want.Archive, true, func(program string) string {
		if program == "etcd" {
			return staged
		}
		return ""
	})
	task.Do = tasks.Sequence(task.Do, h.Run(script.CheckEtcdBinary(staged, want.Version.String(), want.Arch)))
	return task, store.Check(want.Archive)
}

// StagedBinary is where a binary waits for its start, or for a rollback.
func StagedBinary(h *host.Host, v spec.Version) string { return h.Paths.Program(".etcd-" + v.String()) }

// ActivateBinary puts a staged binary, if there is one, in the place of the one in use.
func ActivateBinary(h *host.Host, v spec.Version) script.Script {
	return script.ActivateEtcdBinary(StagedBinary(h, v), h.Paths.Program("etcd"))
}
