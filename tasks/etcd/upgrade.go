package etcd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// oldestVersion decides the cluster's own version. It is zero if no member answers.
func (c *cluster) oldestVersion() spec.Version {
	var oldest spec.Version
	for _, m := range c.members {
		if m.status != nil && (oldest.IsZero() || m.status.version.Compare(oldest) < 0) {
			oldest = m.status.version
		}
	}
	return oldest
}

// planSafeguards goes before the first member that changes its version or its type.
func (r *rollout) planSafeguards(o *occupant) error {
	s, want := o.site, o.want.Host
	if r.safeguarded || s.defined == nil || s.defined.kind == want.Type && s.version() == want.Version {
		return nil
	}
	r.safeguarded = true
	snapshot, err := r.snapshotTask()
	if err != nil {
		return err
	}
	if s.version().Minor == 4 && want.Version.Minor == 5 {
		snapshot.Guard = r.live.checkAuthIsOff
	}
	r.Plan.Add(snapshot)
	if want.Version.Minor < r.oldestVersion().Minor {
		r.planDowngrade(s.host, want.Version)
	}
	return nil
}

// snapshotTask saves one where Kubespray would, on a host that is about to change.
func (r *rollout) snapshotTask() (tasks.Task, error) {
	i := slices.IndexFunc(r.board.seats, func(x *seat) bool {
		o := r.occupants[x]
		return x.usable && o.want != nil && o.member.healthy() && !r.isCorrupt(o.member) && o.site.defined != nil
	})
	if i < 0 {
		return tasks.Task{}, errors.New("a snapshot comes before a change of version or type, and this run includes no healthy member to take it from")
	}
	o := r.occupants[r.board.seats[i]]
	h := o.site.host
	if installedVersion(h, "etcdctl").IsZero() {
		tools, err := r.tools(h, o.want, true)
		if err != nil {
			return tasks.Task{}, err
		}
		r.setup = append(r.setup, tools...)
	}
	file := path.Join(h.Paths.Backups, r.service.Name+"-"+r.Stamp, "snapshot.db")
	prepare := h.Run(host.Sh("umask 077; mkdir -p %s\n", path.Dir(file)) + roomScript(host.Words(path.Dir(file)), 2*o.member.status.DbSize))
	return h.Task("save a snapshot to "+file, prepare, o.site.saveSnapshot(file)), nil
}

// saveSnapshot runs etcdctl on the host. The inventory's user reaches it through standard input, and no disk.
func (s *site) saveSnapshot(file string) tasks.Action {
	settings, login := s.settings(), s.endpoint.login
	client, _ := s.clientFiles(s.trusted())
	script := host.Sh("export ETCDCTL_API=3 ETCDCTL_CERT=%s ETCDCTL_KEY=%s\n", client.Cert, client.Key)
	input := known([]byte(login.User + ":" + login.Password))
	switch {
	case login.Password != "":
		script += "ETCDCTL_USER=$(cat); export ETCDCTL_USER\n"
	case login.User != "":
		script += `ETCDCTL_KEY=$(mktemp -p /run); ETCDCTL_CERT=$ETCDCTL_KEY; trap 'rm -f "$ETCDCTL_KEY"' EXIT; cat >"$ETCDCTL_KEY"` + "\n"
		input = func(ctx context.Context) ([]byte, error) {
			pair, err := s.endpoint.client(ctx)
			return slices.Concat(pair.Cert, pair.Key), err
		}
	}
	script += host.Sh("etcdctl --endpoints %s --cacert %s snapshot save %s >/dev/null",
		"https://"+spec.LocalAddress(settings), settings["trusted-ca-file"], file)
	return func(ctx context.Context) error {
		stdin, err := input(ctx)
		if err != nil {
			return err
		}
		return tasks.WhileProgressing(ctx, snapshotPatience, s.growth(path.Dir(file)), func(ctx context.Context) error {
			return s.host.Exec(ctx, remote.Command{Script: script, Stdin: bytes.NewReader(stdin)})
		})
	}
}

// roomScript stops before a write that could fill the disk under a running etcd. dir is a shell word.
func roomScript(dir string, bytes int64) string { return needScript(dir, fmt.Sprint(bytes/1024)) }

// needScript is roomScript for KiB that the shell works out.
func needScript(dir, kib string) string {
	return fmt.Sprintf(`need=%[2]s
free=$(df -Pk %[1]s | { read -r _; read -r _ _ _ free _; echo "$free"; })
[ "$free" -ge "$need" ] || { echo "the disk of" %[1]s "has $free KiB free, and $need KiB are needed" >&2; exit 1; }
`, dir, kib)
}

// checkAuthIsOff is for the step from 3.4 to 3.5, which changed how the log records authentication.
// 3.4 cannot be asked outright, but it says so when someone tries to log in.
func (l *live) checkAuthIsOff(ctx context.Context) error {
	return l.change(ctx, changePatience, func(ctx context.Context, etcd api, _ membership) error {
		_, err := etcd.Authenticate(ctx, &pb.AuthenticateRequest{Name: "etcdspray"})
		switch err = plainError(err); {
		case errors.Is(err, rpctypes.ErrAuthNotEnabled):
			return nil
		case err == nil || errors.Is(err, rpctypes.ErrAuthFailed):
			return tasks.Hopeless(errors.New("etcd's own authentication is on, and a rolling upgrade from 3.4 needs it off; run `etcdctl auth disable`"))
		}
		return err
	})
}

// checkV2Store runs on a stopped 3.5 member that is to start as 3.6, which refuses data from the v2 API.
// Without a 3.5 etcdutl, that refusal is the check, and the member is rolled back all the same.
func (r *rollout) checkV2Store(s *site, m *spec.Member) tasks.Action {
	tools := installedVersion(s.host, "etcdctl")
	if s.version().Minor != 5 || m.Host.Version.Minor != 6 || tools.Minor != 5 || tools.Patch < 18 || !s.host.Exists(s.host.Paths.Program("etcdutl")) {
		return nil
	}
	check := s.host.Run(host.Sh("timeout 1800 etcdutl check v2store --data-dir %s >&2", s.dataDir))
	flush := r.flushLog(s, m)
	return func(ctx context.Context) error {
		err := check(ctx)
		// Even 3.4's health checks leave v2 records in the log, and those are harmless.
		if err != nil && strings.Contains(err.Error(), "WAL") {
			err = tasks.Sequence(flush, check)(ctx)
		}
		if err != nil {
			return fmt.Errorf("etcd 3.6 refuses this member's v2 data; migrate or delete the v2 keys: %w", err)
		}
		return nil
	}
}

// flushLog runs the member at its old version for a moment, taking a Raft snapshot at once, which ends the log's old part.
func (r *rollout) flushLog(s *site, m *spec.Member) tasks.Action {
	old, oldHost := *m, *m.Host
	oldHost.Version, oldHost.Image = s.version(), s.defined.image
	old.Host, old.Settings = &oldHost, maps.Clone(m.Settings)
	old.Settings["snapshot-count"] = "1"
	d := s.defineKeeping(&old, r.joining(), r.inherit(s, m))
	// The binary in place is the one to run, so none is to be swapped in.
	d.version = spec.Version{}
	l := &launch{site: s, definition: d, endpoint: s.endpoint, patience: startPatience}
	return tasks.Sequence(l.start, l.await, l.runtime().stop)
}

// planDowngrade has the members write their data in the older format, before any of them is replaced.
func (r *rollout) planDowngrade(h *host.Host, to spec.Version) {
	minor := fmt.Sprintf("%d.%d", to.Major, to.Minor)
	if r.find(func(m *member) bool { return m.status != nil && !m.status.storesAs(minor) }) == nil {
		return
	}
	task := h.Task("enable the downgrade of "+r.service.Name+" to "+minor, func(ctx context.Context) error {
		return r.live.change(ctx, changePatience, func(ctx context.Context, etcd api, ms membership) error {
			if storesAs(ms, minor) == nil {
				return nil
			}
			_, err := etcd.Downgrade(ctx, &pb.DowngradeRequest{Action: pb.DowngradeRequest_ENABLE, Version: minor})
			if errors.Is(plainError(err), rpctypes.ErrDowngradeInProcess) {
				return nil
			}
			return err
		})
	})
	task.Disruptive, task.Guard = true, r.live.allHealthy
	task.Verify = func(ctx context.Context) error {
		return tasks.Until(ctx, startPatience, func(ctx context.Context) error { return storesAs(r.live.look(ctx), minor) })
	}
	r.Plan.Add(task)
}

func (s *status) storesAs(minor string) bool { return strings.HasPrefix(s.StorageVersion, minor+".") }

func storesAs(ms membership, minor string) error {
	behind := ms.find(func(m *member) bool { return m.status == nil || !m.status.storesAs(minor) })
	if behind != nil || len(ms.members) == 0 {
		return fmt.Errorf("not every member stores its data as %s yet", minor)
	}
	return nil
}
