package etcd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/etcdspray/etcdspray/tasks"
)

// live is a cluster while a plan runs. It asks the members anew every time, and trusts nothing that was planned.
type live struct {
	clusterID uint64
	// endpoints holds every host that has a member at any point of the plan.
	endpoints map[string]*endpoint
}

func newLive(c *cluster) *live {
	l := &live{c.clusterID, map[string]*endpoint{}}
	for _, s := range c.sites {
		if s.endpoint != nil {
			l.endpoints[s.host.Name] = s.endpoint
		}
	}
	return l
}

func (l *live) look(ctx context.Context) membership {
	ms, _, _ := survey(ctx, slices.Collect(maps.Values(l.endpoints)), l.clusterID)
	return ms
}

// guardPatience lets a guard wait out an election.
const guardPatience = 15 * time.Second

// guard refuses to go on unless the cluster keeps quorum without a member, which leaves it for good or only for a restart.
func (l *live) guard(id uint64, leaving bool) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, guardPatience, func(ctx context.Context) error {
			ms := l.look(ctx)
			m := ms.byID(id)
			voters, healthy := ms.count(m)
			if leaving && m != nil && !m.IsLearner {
				voters--
			}
			if healthy < quorum(voters) {
				return fmt.Errorf("it would cost quorum, which takes %d of %d members, and %d others are healthy; see `etcdspray status`",
					quorum(voters), voters, healthy)
			}
			return nil
		})
	}
}

// allHealthy refuses to go on unless every voter is healthy.
func (l *live) allHealthy(ctx context.Context) error {
	return tasks.Until(ctx, guardPatience, func(ctx context.Context) error {
		if voters, healthy := l.look(ctx).count(nil); voters == 0 || healthy < voters {
			return fmt.Errorf("only %d of %d members are healthy; see `etcdspray status`", healthy, voters)
		}
		return nil
	})
}

// await waits until the member with these peer URLs answers, and meets a condition.
func (l *live) await(peerURLs []string, patience time.Duration, condition func(*member) error) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, patience, func(ctx context.Context) error {
			m := l.look(ctx).byPeerURL(peerURLs)
			if m == nil || m.status == nil {
				return errors.New("it does not answer; see `etcdspray status`")
			}
			return condition(m)
		})
	}
}

// passing lists the refusals that etcd takes back by itself. It counts a peer only after five seconds of connection.
var passing = []error{
	rpctypes.ErrUnhealthy, rpctypes.ErrMemberLearnerNotReady, rpctypes.ErrNoLeader, rpctypes.ErrLeaderChanged,
	rpctypes.ErrTimeout, rpctypes.ErrTimeoutDueToLeaderFail, rpctypes.ErrTimeoutDueToConnectionLost, rpctypes.ErrStopped,
}

// change sends a request to the leader. The request sees the member list, to tell whether it is still needed.
// A member judges the cluster's health by its own connections, and may go on taking a peer for lost
// after a short cut. So each refusal on those grounds passes the request to the next member.
func (l *live) change(ctx context.Context, patience time.Duration, request func(context.Context, api, membership) error) error {
	refusals := 0
	err := tasks.Until(ctx, patience, func(ctx context.Context) error {
		ms := l.look(ctx)
		healthy := ms.leaderFirst()
		if len(healthy) == 0 {
			return errors.New("no member is healthy")
		}
		via := healthy[refusals%len(healthy)]
		err := via.endpoint.call(ctx, changeTimeout, func(ctx context.Context, etcd api) error { return request(ctx, etcd, ms) })
		if errors.Is(err, rpctypes.ErrUnhealthy) {
			refusals++
		}
		if _, refused := errors.AsType[rpctypes.EtcdError](err); refused && !slices.Contains(passing, err) {
			return tasks.Hopeless(err)
		}
		return err
	})
	if errors.Is(err, rpctypes.ErrUnhealthy) {
		return fmt.Errorf("%w; see `etcdspray status`, and if all members are healthy, restart them one by one to renew their connections", err)
	}
	return err
}

// handOver moves the leadership off a member, if it has it, so that its stop needs no election.
func (l *live) handOver(id uint64) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, guardPatience, func(ctx context.Context) error {
			ms := l.look(ctx)
			leader := ms.byID(id)
			heir := ms.find(func(m *member) bool { return m.healthy() && m != leader })
			if !leader.leads() || heir == nil {
				return nil
			}
			return leader.endpoint.call(ctx, changeTimeout, func(ctx context.Context, etcd api) error {
				_, err := etcd.MoveLeader(ctx, &pb.MoveLeaderRequest{TargetID: heir.ID})
				return err
			})
		})
	}
}

const changePatience = 30 * time.Second

func (l *live) setPeerURLs(id uint64, urls []string) tasks.Action {
	return func(ctx context.Context) error {
		return l.change(ctx, changePatience, func(ctx context.Context, etcd api, _ membership) error {
			_, err := etcd.MemberUpdate(ctx, &pb.MemberUpdateRequest{ID: id, PeerURLs: urls})
			return err
		})
	}
}
