package instance

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// unit is what the host and docker types share: a systemd unit and an environment file.
type unit struct{ *State }

func (u unit) Files(m *spec.Member, start spec.Start) []host.File {
	service := templates.Unit(m)
	if u.Defined != nil && u.Defined.Type == m.Host.Type {
		service = u.adoptUnit(service)
	}
	return u.asFiles(templates.EnvFile(m, start), service)
}

func (u unit) asFiles(env, service []byte) []host.File {
	return []host.File{
		{Path: u.Service.EnvFile(), Mode: 0o640, Content: env},
		{Path: u.Service.UnitFile(), Mode: 0o644, Content: service},
	}
}

func (u unit) read(files map[string][]byte, t spec.Type, parse func([]byte) map[string]string) *Definition {
	env := files[u.Service.EnvFile()]
	if env == nil || u.isDocker(files) != (t == spec.TypeDocker) {
		return nil
	}
	d := &Definition{Type: t, Ours: templates.IsOurs(env), Files: u.asFiles(env, files[u.Service.UnitFile()])}
	d.written, d.environment = splitEnvironment(parse(env))
	u.applyUnit(d, files)
	return d
}

func (u unit) isDocker(files map[string][]byte) bool {
	ours, _, _ := strings.Cut(string(files[u.Service.UnitFile()]), keptHeading)
	return strings.Contains(ours, "docker.service")
}

func (u unit) losses(next *Definition) []string {
	found, other := u.Host.Files[u.Service.UnitFile()], next.Snapshot().Files[u.Service.UnitFile()]
	// What we wrote for one type is no loss in another.
	if ours, _, _ := bytes.Cut(found, []byte(keptHeading)); templates.IsOurs(found) && next.Type != u.Defined.Type {
		other = ours
	}
	var lost []string
	for _, d := range u.extraDirectives(found, other) {
		lost = append(lost, d.Name+"="+d.Value+" in "+u.Service.UnitFile())
	}
	if next.Type == spec.TypeKubeadm {
		lost = append(lost, u.dropIns()...)
	}
	return lost
}

func (u unit) user() string { return "" }

func (u unit) start(ctx context.Context, before script.Script) (tasks.Action, error) {
	return u.checkNotExited, u.Host.Run(before, script.StartUnit(u.Service.Name))(ctx)
}

func (u unit) checkNotExited(ctx context.Context) error {
	state, err := u.Host.Ask(ctx, script.Systemctl("show", "-p", "SubState", u.Service.Name))
	if strings.HasSuffix(state, "=failed") || strings.Contains(state, "auto-restart") {
		return errors.New("etcd has exited")
	}
	return err
}

func (u unit) Stop(ctx context.Context) error {
	return u.Host.Run(script.StopUnit(u.Service.Name, u.Service.UnitFile()))(ctx)
}

func (u unit) remove(ctx context.Context) error {
	remove := script.RemoveUnit(u.Service.Name, enabledLink(u.Service), u.Service.UnitFile(), u.Service.EnvFile())
	return u.Host.Run(u.removeDataCheck(), remove)(ctx)
}

func (u unit) log() script.Script { return script.UnitLog(u.Service.Name) }

func (u unit) Rollback(*spec.Host) Rollback { return Rollback{Definition: u.Defined} }

// Refresh leaves another tool's files alone while they mean the same.
func (u unit) Refresh(current, wanted *Definition) Refresh {
	var r Refresh
	hasUnit := current.Snapshot().Exists(u.Service.UnitFile())
	if current.Ours || !hasUnit || current.Differences(current.Settings, wanted) != nil {
		r.Files = current.Snapshot().Changed(wanted.Files...)
	}
	disabled := current == u.Defined && !u.Host.Exists(enabledLink(u.Service))
	if disabled || slices.ContainsFunc(r.Files, func(f host.File) bool { return f.Path != u.Service.EnvFile() }) {
		r.Script = script.Join(script.Enable(u.Service.Name), script.DaemonReload())
	}
	return r
}

func (unit) FollowsFiles() bool { return false }
func (unit) SharesBinary() bool { return false }

func enabledLink(service spec.Service) string {
	return "/etc/systemd/system/multi-user.target.wants/" + service.Name + ".service"
}
