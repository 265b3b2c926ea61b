package etcd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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

// name and peerURLs are those in the member list, or those that a newcomer will have.
func (o *occupant) peer() spec.Peer {
	switch {
	case o.member == nil:
		return spec.Peer{Name: o.want.Name, URLs: o.want.PeerURLs}
	case o.member.Name == "" && o.want != nil:
		return spec.Peer{Name: o.want.Name, URLs: o.member.PeerURLs}
	}
	return spec.Peer{Name: o.member.label(), URLs: o.member.PeerURLs}
}

// target is whom `member remove` or `member replace` means: a host, a member without one, or both.
type target struct{ host, homeless string }

func (t target) isSet() bool { return t != target{} }

func (p *planner) findTarget() (target, error) {
	name, main := cmp.Or(p.Remove, p.Replace), p.state.main()
	if name == "" {
		return target{}, nil
	}
	var t target
	if m := main.find(func(m *member) bool { return m.Name == name || hexID(m.ID) == name }); m != nil {
		if main.siteOf(m) == nil {
			return target{homeless: m.label()}, nil
		}
		name = main.siteOf(m).host.Name
	}
	s := main.site(name)
	if s == nil {
		return p.findInEvents(name)
	}
	t.host = name
	if p.Replace == "" {
		return t, nil
	}
	if !s.host.Usable() || p.want.Main().Member(name) == nil {
		return t, fmt.Errorf("%s must be in reach and among the inventory's members to be made anew; `member remove` takes it out without that", name)
	}
	// A host that came back with a new address is tied to no member, and its old one to no host.
	dead := slices.DeleteFunc(slices.Clone(main.members), func(m *member) bool { return main.siteOf(m) != nil || m.healthy() })
	if s.member == nil && len(dead) == 1 && p.state.unplaced(p.want) == "" {
		t.homeless = dead[0].label()
	}
	return t, nil
}

// findInEvents covers a removal that was cut short between the two clusters.
func (p *planner) findInEvents(name string) (target, error) {
	events := p.state.clusters[1]
	if events.find(func(m *member) bool { return m.label() == name || m.Name == name+events.service.MemberSuffix }) != nil {
		return target{homeless: name}, nil
	}
	var labels []string
	for _, m := range p.state.main().members {
		labels = append(labels, m.label())
	}
	return target{}, fmt.Errorf("no member or host is named %s; the members are: %s", name, cmp.Or(strings.Join(labels, ", "), "none that answers"))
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
		hasData: s.hasData, running: s.running != nil, leftovers: s.hasData || s.defined != nil,
		stranger: r.isStranger(s), retired: s.marked(retired), founding: r.isFounding(s),
	}
	switch {
	case o.want == nil:
		x.evicted = r.Prune && !r.Frozen && s.host.InScope && (o.member != nil || r.wasOurs(s))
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

// wasMember guesses, when no member answers, from the lists that the others last started with.
func (r *rollout) wasMember(o *occupant) bool {
	if o.want == nil || o.want.Bootstrap {
		return false
	}
	return slices.ContainsFunc(r.sites, func(s *site) bool {
		return s.hasData && slices.Contains(s.initialPeerURLs(), cmp.Or(o.want.PeerURLs...))
	})
}

// findDrift compares the wanted member with the one that runs, which need not be the one on disk.
func (r *rollout) findDrift(o *occupant, x *seat) {
	s, m := o.site, o.want
	if s.defined == nil {
		return
	}
	if s.defined.kind != m.Host.Type {
		o.drift = append(o.drift, fmt.Sprintf("type %s to %s", s.defined.kind, m.Host.Type))
	}
	if v := s.version(); !v.IsZero() && v != m.Host.Version {
		o.drift = append(o.drift, fmt.Sprintf("version %s to %s", v, m.Host.Version))
		x.changesMinor = v.Minor != m.Host.Version.Minor
	}
	if o.drift == nil {
		o.drift = r.settingsDrift(o)
	}
	if o.drift == nil && s.pending {
		o.drift = []string{"files changed since it started"}
	}
	if r.CertificatesOnly && !s.pending && s.running != nil {
		o.drift, x.changesMinor = nil, false
	}
	x.drifted = o.drift != nil
	x.changesURL = x.drifted && o.member != nil && o.member.started() && !slices.Contains(o.member.ClientURLs, m.ClientURLs[0])
}

func (r *rollout) settingsDrift(o *occupant) []string {
	s, wanted := o.site, r.define(o.site, o.want, spec.Start{})
	drift := s.defined.differences(s.settings(), wanted)
	if drift == nil && o.member != nil && !sameSet(o.member.PeerURLs, o.want.PeerURLs) {
		return []string{"peer URLs"}
	}
	if drift != nil || s.defined.kind != spec.TypeKubeadm {
		return drift
	}
	// A manifest cannot be mended without a restart, as an environment file can.
	if r.couldFoundAlone(s) {
		return []string{"initial-cluster"}
	}
	return s.defined.differences(s.defined.settings, wanted)
}

// couldFoundAlone finds the founder of a cluster that has grown: if it lost its data, it would start an empty cluster.
func (r *rollout) couldFoundAlone(s *site) bool {
	settings := s.defined.settings
	alone := settings["initial-cluster-state"] == "new" && len(settings.List("initial-cluster")) == len(settings.List("initial-advertise-peer-urls"))
	everyoneThere := !slices.ContainsFunc(r.wanted.Founders(), func(m *spec.Member) bool { return !r.site(m.Host.Name).host.Usable() })
	return s.defined.ours && alone && everyoneThere && len(r.wanted.Founders()) >= 3
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
