package etcd

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/tasks"
)

// member is an entry of the member list, with what it answered.
type member struct {
	*pb.Member
	// endpoint and status are nil if it did not answer.
	endpoint *endpoint
	status   *status
}

func (m *member) healthy() bool { return m != nil && m.status != nil && m.status.unhealthy == nil }
func (m *member) leads() bool   { return m.healthy() && m.status.Leader == m.ID }

// started tells a member that has run from one that was only added.
func (m *member) started() bool { return len(m.ClientURLs) > 0 }

func (m *member) label() string { return cmp.Or(m.Name, hexID(m.ID)) }

func hexID(id uint64) string { return fmt.Sprintf("%x", id) }

// membership is a cluster at one moment. It is empty if no voter answered.
type membership struct {
	clusterID uint64
	members   []*member
}

func (ms membership) find(match func(*member) bool) *member {
	if i := slices.IndexFunc(ms.members, match); i >= 0 {
		return ms.members[i]
	}
	return nil
}

func (ms membership) byID(id uint64) *member {
	return ms.find(func(m *member) bool { return m.ID == id })
}

// byPeerURL matches whole URLs, so that the host .1 is never taken for .11.
func (ms membership) byPeerURL(urls []string) *member {
	return ms.find(func(m *member) bool {
		return slices.ContainsFunc(m.PeerURLs, func(u string) bool { return slices.Contains(urls, u) })
	})
}

// leaderFirst lists the healthy members.
func (ms membership) leaderFirst() []*member {
	var healthy []*member
	for _, m := range ms.members {
		if m.leads() {
			healthy = slices.Insert(healthy, 0, m)
		} else if m.healthy() {
			healthy = append(healthy, m)
		}
	}
	return healthy
}

// count gives the number of voters, and of healthy ones, leaving one member out of the second.
func (ms membership) count(without *member) (voters, healthy int) {
	for _, m := range ms.members {
		if !m.IsLearner {
			voters++
		}
		if m.healthy() && m != without {
			healthy++
		}
	}
	return voters, healthy
}

func (ms membership) hasQuorum() bool {
	voters, healthy := ms.count(nil)
	return healthy >= quorum(voters)
}

// mayBeElecting reports that there is no quorum, although enough voters answer for one.
func (ms membership) mayBeElecting() bool {
	voters, healthy := ms.count(nil)
	answering := slices.DeleteFunc(slices.Clone(ms.members), func(m *member) bool { return m.IsLearner || m.status == nil })
	return healthy < quorum(voters) && len(answering) >= quorum(voters)
}

func quorum(voters int) int { return voters/2 + 1 }

// survey asks every endpoint at once, and then the members that are on none of them.
// It also returns each endpoint's own answer, which may be from another cluster, or why it gave none.
// A clusterID of zero leaves it to the answers which cluster is meant.
func survey(ctx context.Context, endpoints []*endpoint, clusterID uint64) (membership, []*status, []error) {
	answers, errs := make([]*status, len(endpoints)), make([]error, len(endpoints))
	tasks.Each(0, endpoints, func(i int, e *endpoint) { answers[i], errs[i] = e.status(ctx) })
	best := bestInformed(answers, clusterID)
	if best < 0 {
		return membership{}, answers, errs
	}
	ms := membership{clusterID: answers[best].Header.ClusterId}
	for _, listed := range answers[best].members {
		m := &member{Member: listed}
		for i, s := range answers {
			if s != nil && s.id() == m.ID && s.Header.ClusterId == ms.clusterID {
				m.endpoint, m.status = endpoints[i], s
			}
		}
		ms.members = append(ms.members, m)
	}
	slices.SortFunc(ms.members, func(a, b *member) int { return cmp.Compare(a.label(), b.label()) })
	tasks.Each(0, ms.members, func(_ int, m *member) {
		if m.status == nil {
			m.askThrough(ctx, endpoints[best], ms.clusterID)
		}
	})
	return ms, answers, errs
}

// bestInformed picks whose member list counts: within the largest cluster, a healthy member knows best.
func bestInformed(answers []*status, clusterID uint64) int {
	rank := func(s *status) []uint64 {
		var answering, size, healthy uint64
		for _, peer := range answers {
			if peer != nil && peer.Header.ClusterId == s.Header.ClusterId {
				answering, size = answering+1, max(size, uint64(len(peer.members)))
			}
		}
		if s.unhealthy == nil {
			healthy = 1
		}
		return []uint64{answering, size, healthy, s.RaftIndex}
	}
	best := -1
	for i, s := range answers {
		if s == nil || s.members == nil || clusterID != 0 && s.Header.ClusterId != clusterID {
			continue
		}
		if best < 0 || slices.Compare(rank(s), rank(answers[best])) > 0 {
			best = i
		}
	}
	return best
}

// askThrough reaches a member whose host is not in the inventory, or refuses SSH, from another member's host.
func (m *member) askThrough(ctx context.Context, neighbour *endpoint, clusterID uint64) {
	if !m.started() {
		return
	}
	u, err := url.Parse(m.ClientURLs[0])
	if err != nil {
		return
	}
	e := neighbour.towards(u.Host)
	if s, err := e.status(ctx); err == nil && s.id() == m.ID && s.Header.ClusterId == clusterID {
		m.endpoint, m.status = e, s
	}
}
