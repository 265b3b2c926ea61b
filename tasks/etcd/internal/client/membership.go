package client

import (
	"context"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/tasks"
)

// Each of these does nothing if the cluster is already as it asks, so that a run can be repeated.

// AddLearner adds a member without a vote, so one that never starts costs no quorum.
func (c *Cluster) AddLearner(peerURLs []string) tasks.Action {
	return c.change(changeTimeout, func(ctx context.Context, etcd api, list MemberList) error {
		if list.ByPeerURL(peerURLs) != nil {
			return nil
		}
		_, err := etcd.MemberAdd(ctx, &pb.MemberAddRequest{PeerURLs: peerURLs, IsLearner: true})
		return err
	})
}

// Promote gives a learner its vote. It waits for the learner to catch up, for as long as the context lasts.
func (c *Cluster) Promote(peerURLs []string) tasks.Action {
	return c.change(tasks.Forever, func(ctx context.Context, etcd api, list MemberList) error {
		learner := list.ByPeerURL(peerURLs)
		if learner == nil || !learner.IsLearner {
			return nil
		}
		_, err := etcd.MemberPromote(ctx, &pb.MemberPromoteRequest{ID: learner.ID})
		return err
	})
}

// Remove takes a member out of the list.
func (c *Cluster) Remove(id uint64) tasks.Action {
	return c.change(changeTimeout, func(ctx context.Context, etcd api, list MemberList) error {
		if list.ByID(id) == nil {
			return nil
		}
		_, err := etcd.MemberRemove(ctx, &pb.MemberRemoveRequest{ID: id})
		return err
	})
}

// SetPeerURLs tells the others where to find a member.
func (c *Cluster) SetPeerURLs(id uint64, urls []string) tasks.Action {
	return c.change(changeTimeout, func(ctx context.Context, etcd api, _ MemberList) error {
		_, err := etcd.MemberUpdate(ctx, &pb.MemberUpdateRequest{ID: id, PeerURLs: urls})
		return err
	})
}

// MoveLeaderOff hands the leadership on if a member has it, so that its stop needs no election.
func (c *Cluster) MoveLeaderOff(id uint64) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, ElectionTimeout, func(ctx context.Context) error {
			list := c.List(ctx)
			leader := list.ByID(id)
			next := list.Find(func(m *Member) bool { return m.Healthy() && m != leader })
			if !leader.IsLeader() || next == nil {
				return nil
			}
			return leader.Endpoint.call(ctx, proposalTimeout, func(ctx context.Context, etcd api) error {
				_, err := etcd.MoveLeader(ctx, &pb.MoveLeaderRequest{TargetID: next.ID})
				return err
			})
		})
	}
}
