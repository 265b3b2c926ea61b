package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/etcdspray/etcdspray/tasks"
)

// IntactMembers lists the healthy members whose data can be trusted. Under the alarm CORRUPT that is those with the hash of
// the majority, since a corrupt leader accuses its followers. With no majority, the alarm's word is all there is.
func (l MemberList) IntactMembers(ctx context.Context) ([]*Member, error) {
	healthy, accused := l.leaderFirst(), l.RaisedFor(Corrupt)
	if accused == nil || len(healthy) == 0 {
		return healthy, nil
	}
	groups, err := groupByHash(ctx, healthy)
	if err != nil {
		return nil, err
	}
	voters, _ := l.Count()
	largest := slices.MaxFunc(groups, func(a, b []*Member) int { return len(a) - len(b) })
	hasMajority := len(largest) >= Quorum(voters)
	if hasMajority {
		healthy = largest
	}
	unaccused := slices.DeleteFunc(slices.Clone(healthy), l.IsCorrupt)
	switch {
	case len(unaccused) > 0 && (hasMajority || !slices.Contains(accused, 0)):
		return unaccused, nil
	case hasMajority && voters > 1:
		return healthy, nil
	}
	return nil, errors.New("the alarm CORRUPT is on, and no member's data is known to be intact; see `etcdspray status`")
}

// CheckSameHashes checks that all voters hold the same keys.
func (c *Cluster) CheckSameHashes(ctx context.Context) error {
	var members []*Member
	allHealthy := func(ctx context.Context) error {
		list := c.List(ctx)
		if unhealthy := list.Find(func(m *Member) bool { return !m.IsLearner && !m.Healthy() }); unhealthy != nil {
			return fmt.Errorf("%s is not healthy", unhealthy)
		}
		if members = list.leaderFirst(); len(members) == 0 {
			return errors.New("no member answers")
		}
		return nil
	}
	if err := tasks.Until(ctx, changeTimeout, allHealthy); err != nil {
		return err
	}
	groups, err := groupByHash(ctx, members)
	if err == nil && len(groups) > 1 {
		return fmt.Errorf("%s and %s differ in their data", groups[0][0], groups[1][0])
	}
	return err
}

// groupByHash hashes the members' keys at one revision, so that clients may go on writing.
func groupByHash(ctx context.Context, members []*Member) (groups [][]*Member, err error) {
	err = tasks.Until(ctx, changeTimeout, func(ctx context.Context) error {
		var first *pb.HashKVResponse
		var hashes []uint32
		groups = nil
		for _, m := range members {
			hash, err := m.hash(ctx, first.GetHeader().GetRevision())
			if err != nil {
				return fmt.Errorf("%s: %w", m, err)
			}
			first = cmp.Or(first, hash)
			if hash.CompactRevision != first.CompactRevision {
				return errors.New("the members are in the middle of a compaction")
			}
			if !slices.Contains(hashes, hash.Hash) {
				hashes = append(hashes, hash.Hash)
				groups = append(groups, nil)
			}
			i := slices.Index(hashes, hash.Hash)
			groups[i] = append(groups[i], m)
		}
		return nil
	})
	return groups, err
}

// hash takes the revision 0 for the newest.
func (m *Member) hash(ctx context.Context, revision int64) (hash *pb.HashKVResponse, err error) {
	err = m.Endpoint.call(ctx, DatabaseTimeout, func(ctx context.Context, etcd api) error {
		// A member that is behind catches up for a read.
		if err := m.Endpoint.checkHealth(ctx, etcd, m.Status.StatusResponse); err != nil {
			return err
		}
		hash, err = etcd.HashKV(ctx, &pb.HashKVRequest{Revision: revision})
		refused := errors.Is(plainError(err), rpctypes.ErrCompacted) || errors.Is(plainError(err), rpctypes.ErrFutureRev)
		if !refused {
			return err
		}
		// After a restore the newest revision counts as compacted too. And one that a member never reaches is a difference.
		newest, newestErr := etcd.HashKV(ctx, &pb.HashKVRequest{})
		if newestErr == nil && newest.Header.Revision <= revision {
			hash, err = newest, nil
		}
		return err
	})
	return hash, err
}
