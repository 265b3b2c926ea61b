// Package maintenance has the operations that change no member list: snapshots, defragmentation, and taking it all down.
package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/solver"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// PlanDefrag gives a cluster's free pages back, member by member and the leader last.
func PlanDefrag(c *state.Cluster, allowDowntime bool) (tasks.Result, error) {
	var result tasks.Result
	// A full cluster takes no writes, so it has little to lose from a pause.
	full := c.HasAlarm(client.NoSpace)
	mayPause := allowDowntime || full
	if err := cmp.Or(c.CheckSplit(), c.CheckLogin(), checkMargin(c, mayPause)); err != nil {
		return result, err
	}
	for _, m := range c.Members {
		if !m.Healthy() {
			result.Warnf("%s is not healthy, so it is not defragmented; see `etcdspray status`", m)
		}
	}
	members := leaderLast(c)
	if len(members) == 0 {
		return result, nil
	}
	live := c.Client()
	if full {
		result.Plan.Add(taskOn(c, members[0], "compact", "drop the history of "+c.Service.Name, live.Compact()))
	}
	for _, m := range members {
		task := taskOn(c, m, "defragment", "defragment "+m.String(), live.MoveLeaderOff(m.ID), tasks.Interruptible(defragment(c, m)))
		task.Disruptive = true
		task.Verify = m.AwaitHealth
		if !mayPause {
			task.Guard = live.CheckCanStop(m.ID)
		}
		result.Plan.Add(task)
	}
	if full {
		task := taskOn(c, members[0], "clear-alarm", "clear the NOSPACE alarm", live.Disarm(client.NoSpace))
		task.Guard = checkRoom(c, live)
		result.Plan.Add(task)
	}
	return result, nil
}

func checkMargin(c *state.Cluster, mayPause bool) error {
	switch voters, healthy := c.Count(); {
	case healthy < client.Quorum(voters):
		return errors.New("it has no quorum; see `etcdspray status`")
	case healthy-1 < client.Quorum(voters) && !mayPause:
		var advice string
		if healthy < voters {
			advice = "run `etcdspray apply` to repair the others first, or "
		}
		return fmt.Errorf("a member serves nothing while it defragments, and %d of %d would be no quorum; %s%w",
			healthy-1, voters, advice, solver.ErrDowntime)
	}
	return nil
}

// leaderLast lists the healthy members within the run's scope.
func leaderLast(c *state.Cluster) []*client.Member {
	followers := slices.DeleteFunc(slices.Clone(c.Members), (*client.Member).IsLeader)
	return slices.DeleteFunc(append(followers, c.Find((*client.Member).IsLeader)), func(m *client.Member) bool {
		return !m.Healthy() || c.InstanceOf(m) != nil && !c.InstanceOf(m).Host.InScope
	})
}

// taskOn names the member's host if that is known.
func taskOn(c *state.Cluster, m *client.Member, id, name string, do ...tasks.Action) tasks.Task {
	task := tasks.Task{ID: c.Service.Name + "." + id, Host: m.String(), Name: name, Do: tasks.Sequence(do...)}
	if s := c.InstanceOf(m); s != nil {
		task.Host = s.Host.Name
	}
	return task
}

// defragment can be interrupted, since the member finishes by itself.
func defragment(c *state.Cluster, m *client.Member) tasks.Action {
	progress := func(context.Context) string { return "" }
	if s := c.InstanceOf(m); s != nil {
		progress = s.DatabaseSize(s.DataDir)
	}
	return func(ctx context.Context) error {
		return tasks.WhileProgressing(ctx, client.DatabaseTimeout, progress, m.Defragment)
	}
}

func checkRoom(c *state.Cluster, live *client.Cluster) tasks.Action {
	return func(ctx context.Context) error {
		for _, now := range live.List(ctx).Members {
			if m := c.ByID(now.ID); m != nil && now.Status != nil && now.Status.DbSize >= c.Quota(m)*95/100 {
				return fmt.Errorf("%s still holds %d bytes, and its quota is %d; "+
					"delete objects, or raise etcd_quota_backend_bytes and apply, then run this again", m, now.Status.DbSize, c.Quota(m))
			}
		}
		return nil
	}
}
