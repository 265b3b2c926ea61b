package etcd

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/etcdspray/etcdspray/tasks"
)

// alarms lists the kinds of alarm that any member tells of.
func (ms membership) alarms() []string {
	var kinds []string
	for _, kind := range []pb.AlarmType{pb.AlarmType_NOSPACE, pb.AlarmType_CORRUPT} {
		if ms.raisedFor(kind) != nil {
			kinds = append(kinds, kind.String())
		}
	}
	return kinds
}

var alarmMember = regexp.MustCompile(`memberID: *(\d+)`)

// raisedFor lists the members that an alarm names. Older releases name the ID 0.
func (ms membership) raisedFor(kind pb.AlarmType) []uint64 {
	var ids []uint64
	for _, m := range ms.members {
		if m.status == nil {
			continue
		}
		for _, text := range m.status.Errors {
			var id uint64
			if match := alarmMember.FindStringSubmatch(text); match != nil {
				id, _ = strconv.ParseUint(match[1], 10, 64)
			}
			if strings.Contains(text, kind.String()) && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (ms membership) isCorrupt(m *member) bool {
	return slices.Contains(ms.raisedFor(pb.AlarmType_CORRUPT), m.ID)
}

// disarm clears the alarms of some kinds. It asks nothing of a cluster that has none.
func (l *live) disarm(kinds ...pb.AlarmType) tasks.Action {
	return func(ctx context.Context) error {
		return l.change(ctx, changePatience, func(ctx context.Context, etcd api, ms membership) error {
			for _, kind := range kinds {
				for _, id := range ms.raisedFor(kind) {
					if _, err := etcd.Alarm(ctx, &pb.AlarmRequest{Action: pb.AlarmRequest_DEACTIVATE, MemberID: id, Alarm: kind}); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
}

// planAlarms clears CORRUPT once the member that it was about has gone. The alarm is the cluster's, and outlives that member.
func (r *rollout) planAlarms() {
	accused := r.raisedFor(pb.AlarmType_CORRUPT)
	isGone := func(id uint64) bool { return id != 0 && r.byID(id) == nil }
	removes := slices.ContainsFunc(r.moves, func(m move) bool { return m.verb == remove })
	cleared := accused != nil && !r.Frozen && (removes || slices.ContainsFunc(accused, isGone))
	if voters := r.board.where((*seat).isHealthyVoter); cleared && len(voters) > 0 {
		name := "clear the CORRUPT alarm of " + r.service.Name
		r.Plan.Add(tasks.Task{Host: voters[0].name, Name: name, Guard: r.live.sameHashes, Do: r.live.disarm(pb.AlarmType_CORRUPT)})
	}
	for _, alarm := range r.alarms() {
		if !cleared || alarm != pb.AlarmType_CORRUPT.String() {
			r.warnf("%s has the alarm %s on, and takes no writes; see `etcdspray status`", r.service.Name, alarm)
		}
	}
}

// soundMembers lists the healthy members whose data can be trusted. Under the alarm CORRUPT that is those with the hash of
// the majority, since a corrupt leader accuses its followers. With no majority, the alarm's word is all there is.
func (ms membership) soundMembers(ctx context.Context) ([]*member, error) {
	healthy, accused := ms.leaderFirst(), ms.raisedFor(pb.AlarmType_CORRUPT)
	if accused == nil || len(healthy) == 0 {
		return healthy, nil
	}
	groups, err := groupByHash(ctx, healthy)
	if err != nil {
		return nil, err
	}
	voters, _ := ms.count(nil)
	largest := slices.MaxFunc(groups, func(a, b []*member) int { return len(a) - len(b) })
	hasMajority := len(largest) >= quorum(voters)
	if hasMajority {
		healthy = largest
	}
	unaccused := slices.DeleteFunc(slices.Clone(healthy), ms.isCorrupt)
	switch {
	case len(unaccused) > 0 && (hasMajority || !slices.Contains(accused, 0)):
		return unaccused, nil
	case hasMajority && voters > 1:
		return healthy, nil
	}
	return nil, errors.New("the alarm CORRUPT is on, and no member is known to be sound; see `etcdspray status`")
}

// sameHashes checks that all voters hold the same keys.
func (l *live) sameHashes(ctx context.Context) error {
	var members []*member
	if err := tasks.Until(ctx, changePatience, func(ctx context.Context) error {
		ms := l.look(ctx)
		if sick := ms.find(func(m *member) bool { return !m.IsLearner && !m.healthy() }); sick != nil {
			return fmt.Errorf("%s is not healthy", sick.label())
		}
		if members = ms.leaderFirst(); len(members) == 0 {
			return errors.New("no member answers")
		}
		return nil
	}); err != nil {
		return err
	}
	groups, err := groupByHash(ctx, members)
	if err == nil && len(groups) > 1 {
		return fmt.Errorf("%s and %s differ in their data", groups[0][0].label(), groups[1][0].label())
	}
	return err
}

// groupByHash hashes the members' keys at one revision, so that clients may go on writing.
func groupByHash(ctx context.Context, members []*member) (groups [][]*member, err error) {
	err = tasks.Until(ctx, changePatience, func(ctx context.Context) error {
		var first *pb.HashKVResponse
		var hashes []uint32
		groups = nil
		for _, m := range members {
			hash, err := m.hash(ctx, first.GetHeader().GetRevision())
			if err != nil {
				return fmt.Errorf("%s: %w", m.label(), err)
			}
			if first == nil {
				first = hash
			}
			if hash.CompactRevision != first.CompactRevision {
				return errors.New("the members are in the middle of a compaction")
			}
			i := slices.Index(hashes, hash.Hash)
			if i < 0 {
				i, hashes, groups = len(hashes), append(hashes, hash.Hash), append(groups, nil)
			}
			groups[i] = append(groups[i], m)
		}
		return nil
	})
	return groups, err
}

// hash takes the revision 0 for the newest.
func (m *member) hash(ctx context.Context, revision int64) (hash *pb.HashKVResponse, err error) {
	err = m.endpoint.call(ctx, defragPatience, func(ctx context.Context, etcd api) error {
		// A member that is behind catches up for a read.
		if err := m.endpoint.checkHealth(ctx, etcd, m.status.StatusResponse); err != nil {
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
