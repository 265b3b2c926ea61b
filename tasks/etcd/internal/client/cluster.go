package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/etcdspray/etcdspray/tasks"
)

const (
	// ElectionTimeout is long enough to wait out an election.
	ElectionTimeout = 15 * time.Second
	// changeTimeout is for a request that the cluster refuses for a while.
	changeTimeout = 30 * time.Second
	// StartTimeout allows for loading a large database.
	StartTimeout = 5 * time.Minute
)

var errNoAnswer = errors.New("no member answers; see `etcdspray status`")

// Cluster is a cluster while a plan runs. It asks the members anew every time, and trusts nothing that was planned.
type Cluster struct {
	// ID is zero if any cluster will do.
	ID uint64
	// Endpoints holds, by host, every member that there is at any point of the plan.
	Endpoints map[string]*Endpoint
}

// List asks the members.
func (c *Cluster) List(ctx context.Context) MemberList {
	list, _ := Survey(ctx, slices.Collect(maps.Values(c.Endpoints)), c.ID)
	return list
}

// CheckCanStop refuses to go on unless the cluster keeps quorum while a member is stopped.
func (c *Cluster) CheckCanStop(id uint64) tasks.Action { return c.checkQuorumWithout(id, false) }

// CheckCanRemove refuses to go on unless the cluster has quorum once a member has left.
func (c *Cluster) CheckCanRemove(id uint64) tasks.Action { return c.checkQuorumWithout(id, true) }

func (c *Cluster) checkQuorumWithout(id uint64, leaving bool) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, ElectionTimeout, func(ctx context.Context) error {
			list := c.List(ctx)
			voters, healthy := list.Count()
			if voters == 0 {
				return errNoAnswer
			}
			m := list.ByID(id)
			if m.Healthy() {
				healthy--
			}
			if leaving && m != nil && !m.IsLearner {
				voters--
			}
			if healthy < Quorum(voters) {
				return fmt.Errorf("it would cost quorum, which takes %d of %d members, and %d others are healthy; see `etcdspray status`",
					Quorum(voters), voters, healthy)
			}
			return nil
		})
	}
}

// CheckAllHealthy refuses to go on unless every voter is healthy.
func (c *Cluster) CheckAllHealthy(ctx context.Context) error {
	return c.AwaitAllHealthy(ElectionTimeout)(ctx)
}

// AwaitAllHealthy waits until every voter is healthy.
func (c *Cluster) AwaitAllHealthy(timeout time.Duration) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, timeout, func(ctx context.Context) error {
			switch voters, healthy := c.List(ctx).Count(); {
			case voters == 0:
				return errNoAnswer
			case healthy < voters:
				return fmt.Errorf("only %d of %d members are healthy; see `etcdspray status`", healthy, voters)
			}
			return nil
		})
	}
}

// AwaitAnswer waits until the member with these peer URLs answers, for as long as the context lasts.
func (c *Cluster) AwaitAnswer(peerURLs []string) tasks.Action {
	return c.await(peerURLs, tasks.Forever, func(*Status) error { return nil })
}

// AwaitHealth waits until the member with these peer URLs is healthy.
func (c *Cluster) AwaitHealth(peerURLs []string, timeout time.Duration) tasks.Action {
	return c.await(peerURLs, timeout, func(s *Status) error { return s.Unhealthy })
}

func (c *Cluster) await(peerURLs []string, timeout time.Duration, condition func(*Status) error) tasks.Action {
	return func(ctx context.Context) error {
		return tasks.Until(ctx, timeout, func(ctx context.Context) error {
			m := c.List(ctx).ByPeerURL(peerURLs)
			if m == nil || m.Status == nil {
				return errors.New("it does not answer; see `etcdspray status`")
			}
			return condition(m.Status)
		})
	}
}

// transient lists the refusals that etcd takes back by itself. It counts a peer only after five seconds of connection.
var transient = []error{
	rpctypes.ErrUnhealthy, rpctypes.ErrMemberLearnerNotReady, rpctypes.ErrNoLeader, rpctypes.ErrLeaderChanged,
	rpctypes.ErrTimeout, rpctypes.ErrTimeoutDueToLeaderFail, rpctypes.ErrTimeoutDueToConnectionLost, rpctypes.ErrStopped,
}

// request sees the member list, to tell whether it is still needed.
type request func(context.Context, api, MemberList) error

// change sends a request to the leader. A member judges the cluster's health by its own connections, and may go on
// taking a peer for lost after a short cut. So each refusal on those grounds passes the request to the next member.
func (c *Cluster) change(timeout time.Duration, send request) tasks.Action {
	return func(ctx context.Context) error {
		refusals := 0
		err := tasks.Until(ctx, timeout, func(ctx context.Context) error {
			list := c.List(ctx)
			healthy := list.leaderFirst()
			if len(healthy) == 0 {
				return errors.New("no member is healthy")
			}
			via := healthy[refusals%len(healthy)]
			err := via.Endpoint.call(ctx, proposalTimeout, func(ctx context.Context, etcd api) error { return send(ctx, etcd, list) })
			if errors.Is(err, rpctypes.ErrUnhealthy) {
				refusals++
			}
			if _, refused := errors.AsType[rpctypes.EtcdError](err); refused && !slices.Contains(transient, err) {
				return tasks.Hopeless(err)
			}
			return err
		})
		if errors.Is(err, rpctypes.ErrUnhealthy) {
			return fmt.Errorf("%w; see `etcdspray status`, and if all members are healthy, "+
				"restart them one by one to renew their connections", err)
		}
		return err
	}
}
