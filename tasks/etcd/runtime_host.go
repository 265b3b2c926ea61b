package etcd

import (
	"context"
	"fmt"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// binary is the host type. Both clusters of a host run the one binary.
type binary struct{ unit }

func (b binary) read(files map[string][]byte) *definition {
	d := b.unit.read(files, spec.TypeHost, host.ParseEnvFile)
	if d != nil {
		d.version = installedVersion(b.host, "etcd")
	}
	return d
}

func (b binary) stage(p *planner, m *spec.Member) ([]tasks.Task, error) {
	if installedVersion(b.host, "etcd") == m.Host.Version {
		return nil, nil
	}
	task, err := p.stageBinary(b.host, m.Host)
	return []tasks.Task{task}, err
}

func (b binary) start(ctx context.Context, v spec.Version) (tasks.Action, error) {
	return b.unit.start(ctx, activateScript(b.host, v))
}

func (b binary) user() string { return b.configuration(b.host.Files).user }

func (binary) sharesProgram() bool { return true }

func (b binary) changeover(next *spec.Host) changeover {
	c, old := changeover{fallback: b.defined}, b.defined.version
	// By the time that the events cluster restarts, the binary has moved on with the main cluster.
	if b.service != spec.MainService {
		unversioned := *b.defined
		unversioned.version, c.fallback = spec.Version{}, &unversioned
	}
	// Type docker puts its wrapper in the binary's place.
	replaced := next.Type == spec.TypeHost && next.Version != old || next.Type == spec.TypeDocker
	switch program, staged := b.host.Paths.Program("etcd"), stagedBinary(b.host, old); {
	case old.IsZero():
	case replaced && b.service == spec.MainService:
		c.keep, c.tidy = host.Sh("[ -e %[2]s ] || ln %[1]s %[2]s", program, staged), host.Sh("rm -f %s", staged)
	case next.Type == spec.TypeKubeadm:
		c.tidy = host.Sh("[ -e %s ] || [ -e %s ] || rm -f %s", spec.MainService.UnitFile(), spec.EventsService.UnitFile(), program)
	}
	return c
}

// upkeep also puts back a binary that was swapped under the running member.
func (b binary) upkeep(p *planner, m *spec.Member, current, wanted *definition) (upkeep, error) {
	k := b.unit.upkeep(current, wanted)
	if current != b.defined || current.version == m.Host.Version || !p.first("stage", b.host) {
		return k, nil
	}
	staging, err := p.stageBinary(b.host, m.Host)
	if err != nil {
		return k, fmt.Errorf("the etcd binary is not the one that runs: %w", err)
	}
	p.setup, k.script = append(p.setup, staging), k.script+activateScript(b.host, m.Host.Version)
	return k, nil
}

// stageBinary puts a release's etcd beside the one in use, and checks that it is what it claims to be.
func (p *planner) stageBinary(h *host.Host, want *spec.Host) (tasks.Task, error) {
	staged := stagedBinary(h, want.Version)
	task := h.InstallTask(p.Store, want.Archive, true, func(program string) string {
		if program == "etcd" {
			return staged
		}
		return ""
	})
	task.Do = tasks.Sequence(task.Do, h.Run(host.Sh(`
got=$(ETCD_UNSUPPORTED_ARCH=%[3]s %[1]s --version 2>&1 | grep 'etcd Version') || got='a program that does not run here'
[ "$got" = 'etcd Version: '%[2]s ] || { rm %[1]s; echo "the archive holds $got; check etcd_download_url" >&2; exit 1; }`,
		staged, want.Version.String(), want.Arch)))
	return task, p.Store.Check(want.Archive)
}

// stagedBinary is where a binary waits for its start, or for a rollback.
func stagedBinary(h *host.Host, v spec.Version) string { return h.Paths.Program(".etcd-" + v.String()) }

func activateScript(h *host.Host, v spec.Version) string {
	return host.Sh("if [ %[1]s -ef %[2]s ]; then rm %[1]s; elif [ -e %[1]s ]; then mv %[1]s %[2]s; fi", stagedBinary(h, v), h.Paths.Program("etcd"))
}
