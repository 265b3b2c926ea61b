package client

import (
	"cmp"
	"slices"
	"strconv"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// Member is an entry of the member list, with what it answered.
type Member struct {
	*pb.Member
	// Endpoint and Status are nil if it did not answer.
	Endpoint *Endpoint
	Status   *Status
}

// Healthy reports whether the member serves an up-to-date read. A nil Member does not.
func (m *Member) Healthy() bool { return m != nil && m.Status != nil && m.Status.Unhealthy == nil }

// IsLeader reports a healthy leader.
func (m *Member) IsLeader() bool { return m.Healthy() && m.Status.Leader == m.ID }

// HasStarted tells a member that has run from one that was only added.
func (m *Member) HasStarted() bool { return len(m.ClientURLs) > 0 }

// String is the member's name, or its ID while it has none.
func (m *Member) String() string { return cmp.Or(m.Name, Hex(m.ID)) }

// Hex spells an ID as etcdctl does.
func Hex(id uint64) string { return strconv.FormatUint(id, 16) }

// Quorum is the majority of that many voters.
func Quorum(voters int) int { return voters/2 + 1 }

// MemberList is a cluster at one moment. It is empty if no voter answered.
type MemberList struct {
	ClusterID uint64
	Members   []*Member
}

// Find gives the first member that matches, or nil.
func (l MemberList) Find(match func(*Member) bool) *Member {
	if i := slices.IndexFunc(l.Members, match); i >= 0 {
		return l.Members[i]
	}
	return nil
}

// ByID may give nil.
func (l MemberList) ByID(id uint64) *Member {
	return l.Find(func(m *Member) bool { return m.ID == id })
}

// ByPeerURL matches whole URLs, so that the host .1 is never taken for .11.
func (l MemberList) ByPeerURL(urls []string) *Member {
	return l.Find(func(m *Member) bool {
		return slices.ContainsFunc(m.PeerURLs, func(u string) bool { return slices.Contains(urls, u) })
	})
}

// leaderFirst lists the healthy members.
func (l MemberList) leaderFirst() []*Member {
	var healthy []*Member
	for _, m := range l.Members {
		if m.IsLeader() {
			healthy = slices.Insert(healthy, 0, m)
		} else if m.Healthy() {
			healthy = append(healthy, m)
		}
	}
	return healthy
}

// Count gives the number of voters, and of healthy ones.
func (l MemberList) Count() (voters, healthy int) {
	for _, m := range l.Members {
		if !m.IsLearner {
			voters++
		}
		if m.Healthy() {
			healthy++
		}
	}
	return voters, healthy
}

// HasQuorum reports whether most voters are healthy.
func (l MemberList) HasQuorum() bool {
	voters, healthy := l.Count()
	return healthy >= Quorum(voters)
}

// MayBeElecting reports that there is no quorum, although enough voters answer for one.
func (l MemberList) MayBeElecting() bool {
	voters, healthy := l.Count()
	answering := slices.DeleteFunc(slices.Clone(l.Members), func(m *Member) bool { return m.IsLearner || m.Status == nil })
	return healthy < Quorum(voters) && len(answering) >= Quorum(voters)
}

// OldestVersion decides the cluster's own version. It is zero if no member answers.
func (l MemberList) OldestVersion() spec.Version {
	var oldest spec.Version
	for _, m := range l.Members {
		if m.Status != nil && (oldest.IsZero() || m.Status.Version.Compare(oldest) < 0) {
			oldest = m.Status.Version
		}
	}
	return oldest
}
