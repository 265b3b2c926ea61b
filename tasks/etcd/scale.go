package etcd

import (
	"context"
	"fmt"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// planAddLearner adds a member without a vote, so one that never starts costs no quorum.
func (r *rollout) planAddLearner(x *seat) {
	m := r.occupants[x].want
	r.peers[x] = spec.Peer{Name: m.Name, URLs: m.PeerURLs}
	r.Plan.Add(tasks.Task{Host: x.name, Name: "add " + m.Name + " as a learner", Do: func(ctx context.Context) error {
		return r.live.change(ctx, changePatience, func(ctx context.Context, etcd api, ms membership) error {
			if ms.byPeerURL(m.PeerURLs) != nil {
				return nil
			}
			_, err := etcd.MemberAdd(ctx, &pb.MemberAddRequest{PeerURLs: m.PeerURLs, IsLearner: true})
			return err
		})
	}})
}

// catchUpPatience is how long a learner may go without getting any further.
const catchUpPatience = 5 * time.Minute

func (r *rollout) planPromote(x *seat) {
	o := r.occupants[x]
	m := o.want
	r.Joined = append(r.Joined, x.name)
	promote := func(ctx context.Context) error {
		return r.live.change(ctx, tasks.Forever, func(ctx context.Context, etcd api, ms membership) error {
			joiner := ms.byPeerURL(m.PeerURLs)
			if joiner == nil || !joiner.IsLearner {
				return nil
			}
			_, err := etcd.MemberPromote(ctx, &pb.MemberPromoteRequest{ID: joiner.ID})
			return err
		})
	}
	// A learner that an earlier run started may not serve yet, and nobody has dialled it.
	answers := r.live.await(m.PeerURLs, tasks.Forever, func(*member) error { return nil })
	var reached tasks.Action
	if r.planned[x] == nil {
		reached = reachedFrom(r.peerHosts(x), m, r.trust.credentialsFor(o.site))
	}
	progress := func(ctx context.Context) string {
		if joiner := r.live.look(ctx).byPeerURL(m.PeerURLs); joiner != nil && joiner.status != nil {
			return fmt.Sprint(joiner.status.RaftAppliedIndex, o.site.databaseGrowth(m.DataDir)(ctx))
		}
		return o.site.databaseGrowth(m.DataDir)(ctx)
	}
	catchUp := func(ctx context.Context) error {
		return tasks.WhileProgressing(ctx, catchUpPatience, progress, tasks.Sequence(answers, reached, promote))
	}
	r.Plan.Add(tasks.Task{
		Host: x.name, Name: "promote " + m.Name + " to a voter", Do: catchUp,
		Verify: r.live.await(m.PeerURLs, firstStartPatience, func(voter *member) error { return voter.status.unhealthy }),
	})
}

func (r *rollout) planRemove(x *seat) {
	o := r.occupants[x]
	id := o.member.ID
	delete(r.peers, x)
	task := tasks.Task{Host: x.name, Name: "remove the member " + o.member.label(), Disruptive: true, Guard: r.live.guard(id, true)}
	task.Do = tasks.Sequence(r.live.handOver(id), func(ctx context.Context) error {
		return r.live.change(ctx, changePatience, func(ctx context.Context, etcd api, ms membership) error {
			if ms.byID(id) == nil {
				return nil
			}
			_, err := etcd.MemberRemove(ctx, &pb.MemberRemoveRequest{ID: id})
			return err
		})
	})
	if x.isBootstrap() && !x.evicted {
		task.Guard = r.live.allHealthy
	}
	r.Plan.Add(task)
	switch {
	case o.site == nil || !o.site.host.Usable():
		r.warnUncleared(o.member.label())
	case x.evicted && x.isPermanent():
		r.notef("%s is still among the inventory's members; take it out, or the next apply adds it again", x.name)
	}
}
