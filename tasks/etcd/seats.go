package etcd

import (
	"cmp"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// occupant is what stands behind a seat. Any of the three may be nil.
type occupant struct {
	site   *site
	member *member
	want   *spec.Member
	// drift names what a restart would change.
	drift []string
}

// peer is the entry in the member list, or the one that a newcomer will have.
func (o *occupant) peer() spec.Peer {
	switch {
	case o.member == nil:
		return spec.Peer{Name: o.want.Name, URLs: o.want.PeerURLs}
	case o.member.Name == "" && o.want != nil:
		return spec.Peer{Name: o.want.Name, URLs: o.member.PeerURLs}
	}
	return spec.Peer{Name: o.member.label(), URLs: o.member.PeerURLs}
}

// setBoard gives every host and every member a seat.
func (r *rollout) setBoard(t target) {
	r.board = &board{
		listed: len(r.members) > 0, inUse: r.service == spec.MainService && r.Clients.InUse(),
		allRewirable: r.Clients.AllUsable(), allowDowntime: r.AllowDowntime,
	}
	for _, s := range r.sites {
		r.seatHost(&occupant{site: s, member: s.member, want: r.wanted.Member(s.host.Name)}, t)
	}
	for _, m := range r.members {
		if r.siteOf(m) == nil {
			named := t.homeless != "" && (m.label() == t.homeless || m.Name == t.homeless+r.service.MemberSuffix)
			r.seat(&occupant{member: m}, &seat{name: m.label(), evicted: r.Prune && !r.Frozen || named})
		}
	}
}

func (r *rollout) seat(o *occupant, x *seat) {
	if m := o.member; m != nil {
		x.standing, x.started, x.healthy, x.leads = voter, m.started(), m.healthy(), m.leads()
		x.running = x.running || m.status != nil
		if m.IsLearner {
			x.standing = learner
		}
	}
	r.board.seats, r.occupants[x] = append(r.board.seats, x), o
}

func (r *rollout) seatHost(o *occupant, t target) {
	s := o.site
	x := &seat{
		name: s.host.Name, seen: s.host.Reachable(), usable: s.host.Usable() && !r.Frozen,
		hasData: s.hasData && !r.neverHadLeader(), running: s.running != nil, leftovers: s.hasData || s.defined != nil || r.isLeaving(s),
		stranger: r.isStranger(s), retired: s.marked(retired), founding: r.isFounding(s),
	}
	switch {
	case o.want == nil:
		x.evicted = r.Prune && !r.Frozen && s.host.InScope && (o.member != nil || r.wasOurs(s) || r.isLeaving(s))
	case o.want.Bootstrap:
		x.role = bootstrap
	default:
		x.role = permanent
	}
	if !r.board.listed && (s.hasData || r.wasMember(o)) {
		x.standing, x.started = voter, true
	}
	if r.CertificatesOnly {
		x.usable, r.board.allRewirable = x.usable && s.hasData, false
	}
	if t.isSet() {
		takesOver := r.Replace != "" && t.host == "" && o.member == nil && !s.hasData
		x.usable = x.usable && (t.host == x.name || takesOver)
		x.evicted, x.replaced = t.host == x.name && r.Remove != "", t.host == x.name && r.Replace != ""
	}
	if x.usable && o.want != nil {
		r.findDrift(o, x)
		// Updating a learner's URLs promotes it by accident in most releases, and it has nothing to lose.
		x.replaced = x.replaced || !x.evicted && o.member != nil && o.member.IsLearner && !sameSet(o.member.PeerURLs, o.want.PeerURLs)
	}
	r.seat(o, x)
}

// wasOurs finds what a removal that was cut short has left on a host.
func (r *rollout) wasOurs(s *site) bool {
	return s.defined != nil && !r.isStranger(s) && shareCertificate(s.trusted(), r.trust.all())
}

// isFounding holds while a first start may be repeated as it is. Data from a start with other members could not join in.
func (r *rollout) isFounding(s *site) bool {
	if !s.marked(founding) || !s.hasData {
		return s.marked(founding)
	}
	return s.settings()["initial-cluster"] == spec.Founding(r.wanted.Founders()).InitialCluster()
}

// neverHadLeader reports that all the data there is comes from a first start that failed, so none was ever written.
func (c *cluster) neverHadLeader() bool {
	mayHaveWrites := func(s *site) bool { return s.hasData && (!s.marked(founding) || s.wal == nil || s.wal.hasHadLeader()) }
	return len(c.members) == 0 && !slices.ContainsFunc(c.sites, mayHaveWrites)
}

// wasMember guesses, when no member answers, from the lists that the others last started with.
func (r *rollout) wasMember(o *occupant) bool {
	if o.want == nil || o.want.Bootstrap {
		return false
	}
	return slices.ContainsFunc(r.sites, func(s *site) bool {
		return s.hasData && slices.Contains(s.initialPeerURLs(), cmp.Or(o.want.PeerURLs...))
	})
}
