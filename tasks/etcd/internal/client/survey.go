package client

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/etcdspray/etcdspray/tasks"
)

// Answer is an endpoint's own status, which may be from another cluster, or why it gave none.
type Answer struct {
	Status *Status
	Err    error
}

// Survey asks every endpoint at once, and then the members that are on none of them.
// A clusterID of zero leaves it to the answers which cluster is meant.
func Survey(ctx context.Context, endpoints []*Endpoint, clusterID uint64) (MemberList, []Answer) {
	answers := make([]Answer, len(endpoints))
	tasks.Each(0, endpoints, func(i int, e *Endpoint) { answers[i].Status, answers[i].Err = e.Status(ctx) })
	best := bestInformed(answers, clusterID)
	if best < 0 {
		return MemberList{}, answers
	}
	list := MemberList{ClusterID: answers[best].Status.ClusterID()}
	for _, listed := range answers[best].Status.Members {
		m := &Member{Member: listed}
		for i, a := range answers {
			if a.Status != nil && a.Status.MemberID() == m.ID && a.Status.ClusterID() == list.ClusterID {
				m.Endpoint, m.Status = endpoints[i], a.Status
			}
		}
		list.Members = append(list.Members, m)
	}
	slices.SortFunc(list.Members, func(a, b *Member) int { return cmp.Compare(a.String(), b.String()) })
	tasks.Each(0, list.Members, func(_ int, m *Member) {
		if m.Status == nil {
			m.askThrough(ctx, endpoints[best], list.ClusterID)
		}
	})
	return list, answers
}

// bestInformed picks whose member list counts: within the largest cluster, a healthy member knows best.
func bestInformed(answers []Answer, clusterID uint64) int {
	rank := func(s *Status) []uint64 {
		var answering, size, healthy uint64
		for _, peer := range answers {
			if peer.Status != nil && peer.Status.ClusterID() == s.ClusterID() {
				answering++
				size = max(size, uint64(len(peer.Status.Members)))
			}
		}
		if s.Unhealthy == nil {
			healthy = 1
		}
		return []uint64{answering, size, healthy, s.RaftIndex}
	}
	best := -1
	for i, a := range answers {
		if a.Status == nil || a.Status.Members == nil || clusterID != 0 && a.Status.ClusterID() != clusterID {
			continue
		}
		if best < 0 || slices.Compare(rank(a.Status), rank(answers[best].Status)) > 0 {
			best = i
		}
	}
	return best
}

// askThrough reaches a member whose host is not in the inventory, or refuses SSH, from another member's host.
func (m *Member) askThrough(ctx context.Context, other *Endpoint, clusterID uint64) {
	if !m.HasStarted() {
		return
	}
	u, err := url.Parse(m.ClientURLs[0])
	if err != nil {
		return
	}
	e := other.At(u.Host)
	if s, err := e.Status(ctx); err == nil && s.MemberID() == m.ID && s.ClusterID() == clusterID {
		m.Endpoint, m.Status = e, s
	}
}
