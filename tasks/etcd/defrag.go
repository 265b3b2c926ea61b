package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// defragPatience is for work on a whole database that shows no progress.
const defragPatience = 30 * time.Minute

// PlanDefrag gives the databases' free pages back, member by member and the leader last.
func (s *State) PlanDefrag(want *spec.Cluster, opts Options) (Result, error) {
	p := s.newPlanner(want, opts)
	for _, c := range s.clusters[:len(want.Etcd)] {
		if err := p.planDefrag(c); err != nil {
			return Result{}, fmt.Errorf("%s: %w", c.service.Name, err)
		}
	}
	return p.result(), nil
}

func (p *planner) planDefrag(c *cluster) error {
	if err := cmp.Or(c.checkSplit(), c.checkLogin()); err != nil {
		return err
	}
	l, full := newLive(c), c.raisedFor(pb.AlarmType_NOSPACE) != nil
	voters, healthy := c.count(nil)
	// A full cluster takes no writes, so it has little to lose from a pause.
	mayPause := p.AllowDowntime || full
	switch {
	case healthy < quorum(voters):
		return errors.New("it has no quorum; see `etcdspray status`")
	case healthy-1 < quorum(voters) && !mayPause:
		return fmt.Errorf("a member serves nothing while it defragments, and %d of %d would be no quorum; %w", healthy-1, voters, ErrDowntime)
	}
	leader := c.find((*member).leads)
	members := slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return m == leader })
	members = slices.DeleteFunc(append(members, leader), func(m *member) bool {
		return !m.healthy() || c.siteOf(m) != nil && !c.siteOf(m).host.InScope
	})
	for _, m := range c.members {
		if !m.healthy() {
			p.warnf("%s is not healthy, so it is not defragmented; see `etcdspray status`", m.label())
		}
	}
	if len(members) == 0 {
		return nil
	}
	if full {
		p.Plan.Add(tasks.Task{Host: c.hostOf(members[0]), Name: "drop the history of " + c.service.Name, Do: l.compact})
	}
	for _, m := range members {
		task := tasks.Task{Host: c.hostOf(m), Name: "defragment " + m.label(), Disruptive: true, Do: tasks.Sequence(l.handOver(m.ID), c.defragment(m))}
		if task.Verify = m.awaitHealth; !mayPause {
			task.Guard = l.guard(m.ID, false)
		}
		p.Plan.Add(task)
	}
	if full {
		p.Plan.Add(tasks.Task{Host: c.hostOf(members[0]), Name: "clear the NOSPACE alarm", Guard: c.checkRoom(l), Do: l.disarm(pb.AlarmType_NOSPACE)})
	}
	return nil
}

func (c *cluster) hostOf(m *member) string {
	if s := c.siteOf(m); s != nil {
		return s.host.Name
	}
	return m.label()
}

func (c *cluster) defragment(m *member) tasks.Action {
	progress := func(context.Context) string { return "" }
	if s := c.siteOf(m); s != nil {
		progress = s.databaseGrowth(s.dataDir)
	}
	return func(ctx context.Context) error {
		return tasks.WhileProgressing(ctx, defragPatience, progress, func(ctx context.Context) error {
			return m.endpoint.call(ctx, tasks.Forever, func(ctx context.Context, etcd api) error {
				_, err := etcd.Defragment(ctx, &pb.DefragmentRequest{})
				return err
			})
		})
	}
}

func (m *member) awaitHealth(ctx context.Context) error {
	return tasks.Until(ctx, startPatience, func(ctx context.Context) error {
		s, err := m.endpoint.status(ctx)
		if err != nil {
			return err
		}
		return s.unhealthy
	})
}

// compact does what the API server cannot, since its own compaction starts with a write.
// Every member must have finished before it defragments, or it keeps the pages.
func (l *live) compact(ctx context.Context) error {
	return l.change(ctx, changePatience, func(ctx context.Context, _ api, ms membership) error {
		revision := ms.find((*member).healthy).status.Header.Revision
		for _, m := range ms.members {
			if !m.healthy() {
				continue
			}
			// A repeated request is refused, and only after the member has finished the first.
			err := m.endpoint.call(context.WithoutCancel(ctx), defragPatience, func(ctx context.Context, etcd api) error {
				_, err := etcd.Compact(ctx, &pb.CompactionRequest{Revision: revision, Physical: true})
				return err
			})
			if err != nil && !errors.Is(err, rpctypes.ErrCompacted) {
				return err
			}
		}
		return nil
	})
}

func (c *cluster) checkRoom(l *live) tasks.Action {
	return func(ctx context.Context) error {
		for _, now := range l.look(ctx).members {
			if m := c.byID(now.ID); m != nil && now.status != nil && now.status.DbSize >= c.quota(m)*95/100 {
				return fmt.Errorf("%s still holds %d bytes, and its quota is %d; delete objects, or raise etcd_quota_backend_bytes and apply, then run this again",
					m.label(), now.status.DbSize, c.quota(m))
			}
		}
		return nil
	}
}

// CheckDefragmented fails while a cluster still takes no writes for lack of room.
func (s *State) CheckDefragmented(want *spec.Cluster) error {
	for _, c := range s.clusters[:len(want.Etcd)] {
		if c.raisedFor(pb.AlarmType_NOSPACE) != nil {
			return fmt.Errorf("%s still has the alarm NOSPACE on; see `etcdspray status`", c.service.Name)
		}
	}
	return nil
}
