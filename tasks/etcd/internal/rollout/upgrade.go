package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// planUpgrade goes before the first member that changes its version or its type.
func (r *rollout) planUpgrade(m *member) error {
	s, want := m.Instance, m.Want.Host
	if r.hasSnapshot || s.Defined == nil || s.Defined.Type == want.Type && s.Version() == want.Version {
		return nil
	}
	r.hasSnapshot = true
	snapshot, err := r.snapshotTask()
	if err != nil {
		return err
	}
	if s.Version().Minor == 4 && want.Version.Minor == 5 {
		snapshot.Guard = r.client.CheckAuthIsOff()
	}
	r.plan.Add(snapshot)
	if want.Version.Minor < r.cluster.OldestVersion().Minor {
		r.planDowngrade(m)
	}
	return nil
}

// snapshotTask saves one where Kubespray would, on a host that is about to change.
func (r *rollout) snapshotTask() (tasks.Task, error) {
	sources := r.where(func(m *member) bool {
		return m.model.Usable && m.Want != nil && m.Listed.Healthy() && !r.cluster.IsCorrupt(m.Listed) && m.Instance.Defined != nil
	})
	if len(sources) == 0 {
		return tasks.Task{}, errors.New("a snapshot comes before a change of version or type, " +
			"and this run includes no healthy member to take it from")
	}
	s := sources[0].Instance
	if instance.InstalledVersion(s.Host, "etcdctl").IsZero() {
		tools, err := r.prepare.Tools(s.Host, sources[0].Want.Host, true)
		if err != nil {
			return tasks.Task{}, err
		}
		r.prepare.Add(tools...)
	}
	file := path.Join(s.Host.Paths.Backups, s.Service.Name+"-"+r.Stamp, "snapshot.db")
	return s.Task("snapshot", "save a snapshot to "+file, s.SaveSnapshot(file)), nil
}

// PlanSnapshot saves one of the main cluster, ahead of a change to something else.
func PlanSnapshot(want *spec.Cluster, observed *state.Etcd, request Request) (tasks.Plan, error) {
	request.ClientsOnly = false
	r := newPlanner(want, observed, request).newRollout(want.Main())
	r.describe(target{})
	task, err := r.snapshotTask()
	if err != nil {
		return nil, err
	}
	plan := r.prepare.Plan()
	plan.Add(task)
	return plan, r.cluster.CheckLogin()
}

// planDowngrade has the members write their data in the older format, before any of them is replaced.
func (r *rollout) planDowngrade(m *member) {
	minor := fmt.Sprintf("%d.%d", m.Want.Host.Version.Major, m.Want.Host.Version.Minor)
	if r.cluster.Find(func(other *client.Member) bool { return other.Status != nil && !other.Status.StoresAs(minor) }) == nil {
		return
	}
	task := r.task(m, "enable-downgrade", "enable the downgrade of "+r.wanted.Name+" to "+minor, r.client.EnableDowngrade(minor))
	task.Disruptive = true
	task.Guard = r.client.CheckAllHealthy
	task.Verify = r.client.AwaitDowngrade(minor)
	r.plan.Add(task)
}

// checkV2Store runs on a stopped 3.5 member that is to start as 3.6, which refuses data from the v2 API.
// Without a 3.5 etcdutl, that refusal is the check, and the member is rolled back all the same.
func (r *rollout) checkV2Store(m *member) tasks.Action {
	s := m.Instance
	tools := instance.InstalledVersion(s.Host, "etcdctl")
	canCheck := tools.Minor == 5 && tools.Patch >= 18 && s.Host.Exists(s.Host.Paths.Program("etcdutl"))
	if s.Version().Minor != 5 || m.Want.Host.Version.Minor != 6 || !canCheck {
		return nil
	}
	check, flush := s.Host.Run(script.CheckV2Store(s.DataDir)), r.flushWAL(m)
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

// flushWAL runs the member at its old version for a moment, taking a Raft snapshot at once, which ends the log's old part.
func (r *rollout) flushWAL(m *member) tasks.Action {
	s, old := m.Instance, *m.Want
	old.Host = new(*old.Host)
	old.Host.Version = s.Version()
	old.Host.Image = s.Defined.Image
	old.Settings = maps.Clone(old.Settings)
	old.Settings["snapshot-count"] = "1"
	start := &instance.Start{On: s, Definition: s.Define(&old, r.joining()), Endpoint: s.Endpoint, Timeout: client.StartTimeout}
	// The binary in place is the one to run, so none is to be swapped in.
	start.Definition.Version = spec.Version{}
	return tasks.Sequence(start.Run, start.Await, s.Runtime(old.Host.Type).Stop)
}
