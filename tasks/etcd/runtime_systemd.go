package etcd

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// unit is what the host and docker types share: a systemd unit and an environment file.
type unit struct{ *site }

func (u unit) files(m *spec.Member, start spec.Start) []host.File {
	service := templates.Unit(m)
	if u.defined != nil && u.defined.kind == m.Host.Type {
		service = u.adoptUnit(service)
	}
	return u.asFiles(templates.EnvFile(m, start), service)
}

func (u unit) asFiles(env, service []byte) []host.File {
	return []host.File{
		{Path: u.service.EnvFile(), Mode: 0o640, Content: env},
		{Path: u.service.UnitFile(), Mode: 0o644, Content: service},
	}
}

func (u unit) read(files map[string][]byte, kind spec.Type, parse func([]byte) map[string]string) *definition {
	env := files[u.service.EnvFile()]
	if env == nil || u.isDocker(files) != (kind == spec.TypeDocker) {
		return nil
	}
	d := &definition{kind: kind, ours: templates.IsOurs(env), files: u.asFiles(env, files[u.service.UnitFile()])}
	d.written, d.environment = splitEnvironment(parse(env))
	u.applyUnit(d, files)
	return d
}

func (u unit) losses(next *definition) []string {
	found, other := u.host.Files[u.service.UnitFile()], next.snapshot().Files[u.service.UnitFile()]
	// What we wrote for one type is no loss in another.
	if ours, _, _ := bytes.Cut(found, []byte(keptHeading)); templates.IsOurs(found) && next.kind != u.defined.kind {
		other = ours
	}
	var lost []string
	for _, d := range u.extraDirectives(found, other) {
		lost = append(lost, d.Name+"="+d.Value+" in "+u.service.UnitFile())
	}
	if next.kind == spec.TypeKubeadm {
		lost = append(lost, u.dropIns()...)
	}
	return lost
}

func (u unit) user() string { return "" }

func (u unit) isDocker(files map[string][]byte) bool {
	ours, _, _ := strings.Cut(string(files[u.service.UnitFile()]), keptHeading)
	return strings.Contains(ours, "docker.service")
}

// start must not block: etcd reports ready only with quorum, which may need members that start later.
func (u unit) start(ctx context.Context, before string) (tasks.Action, error) {
	err := u.host.Run(before + host.Sh(`
systemctl enable -q --no-reload %[1]s
systemctl daemon-reload
systemctl reset-failed %[1]s 2>/dev/null || :
systemctl start --no-block %[1]s`, u.service.Name))(ctx)
	return func(ctx context.Context) error {
		state, err := u.host.Ask(ctx, host.Sh("systemctl show -p SubState %s", u.service.Name))
		if strings.HasSuffix(state, "=failed") || strings.Contains(state, "auto-restart") {
			return errors.New("etcd has exited")
		}
		return err
	}, err
}

func (u unit) stop(ctx context.Context) error {
	return u.host.Run(host.Sh(`systemctl stop %s 2>/dev/null || [ ! -e %s ]`, u.service.Name, u.service.UnitFile()))(ctx)
}

func (u unit) remove(ctx context.Context) error {
	remove := u.host.Run(host.Sh("rm -f %s %s %s\nsystemctl daemon-reload\nsystemctl reset-failed %s 2>/dev/null || :",
		enabledLink(u.service), u.service.UnitFile(), u.service.EnvFile(), u.service.Name))
	return tasks.Sequence(u.dropDataCheck(), remove)(ctx)
}

func (u unit) logScript() string {
	return host.Sh("journalctl --sync; journalctl -u %s -n 100 -o cat --no-pager", u.service.Name)
}

func (u unit) changeover(*spec.Host) changeover { return changeover{fallback: u.defined} }

// upkeep leaves another tool's files alone while they mean the same.
func (u unit) upkeep(current, wanted *definition) upkeep {
	var k upkeep
	hasUnit := current.snapshot().Exists(u.service.UnitFile())
	if current.ours || !hasUnit || current.differences(current.settings, wanted) != nil {
		k.files = current.snapshot().Changed(wanted.files...)
	}
	disabled := current == u.defined && !u.host.Exists(enabledLink(u.service))
	if disabled || slices.ContainsFunc(k.files, func(f host.File) bool { return f.Path != u.service.EnvFile() }) {
		k.script = host.Sh("systemctl enable -q %s; systemctl daemon-reload\n", u.service.Name)
	}
	return k
}

func (unit) followsFiles() bool  { return false }
func (unit) sharesProgram() bool { return false }

func enabledLink(service spec.Service) string {
	return "/etc/systemd/system/multi-user.target.wants/" + service.Name + ".service"
}
