package etcd

import "slices"

// The order of changes is worked out on a board: a cluster boiled down to what bears on quorum.
// It knows no hosts, so every sequence of moves can be tested without any.

type role int

const (
	// unlisted is a host or a member that the inventory does not ask for.
	unlisted role = iota
	permanent
	bootstrap
)

type standing int

const (
	outside standing = iota
	learner
	voter
)

// seat is a host, a member, or both.
type seat struct {
	// name is the host's, or the member's if it has no host.
	name     string
	role     role
	standing standing

	// seen tells that the host was observed, and usable that this run may change it.
	seen, usable bool
	// started tells that the member has run at some time.
	started          bool
	hasData, running bool
	healthy, leads   bool
	// stranger is a host whose data is another cluster's.
	stranger bool
	// leftovers tells that the host has a definition or data.
	leftovers         bool
	founding, retired bool

	// drifted asks for a restart, which may change the member's minor version or its client URL.
	drifted, changesMinor, changesURL bool
	// evicted and replaced are the user's consent to remove the member, or to make it anew.
	evicted, replaced bool
}

type board struct {
	seats []*seat
	// listed tells that a member gave the member list. If none did, the seats with data are taken for voters.
	listed bool
	// inUse tells that API servers are wired to the cluster, so it has existed.
	inUse bool
	// allRewirable tells that this run can change every API server.
	allRewirable  bool
	allowDowntime bool
}

type verb int

const (
	// found, revive and rewire concern several seats at once; the others one.
	found verb = iota
	revive
	rewire
	addLearner
	start
	promote
	restart
	remove
	wipe
)

type move struct {
	verb  verb
	seats []*seat
}

func (b *board) where(match func(*seat) bool) []*seat {
	return slices.DeleteFunc(slices.Clone(b.seats), func(s *seat) bool { return !match(s) })
}

func (b *board) has(match func(*seat) bool) bool { return slices.ContainsFunc(b.seats, match) }

func (s *seat) isVoter() bool        { return s.standing == voter }
func (s *seat) isHealthyVoter() bool { return s.standing == voter && s.healthy }
func (s *seat) isPermanent() bool    { return s.role == permanent }
func (s *seat) isBootstrap() bool    { return s.role == bootstrap }

func (b *board) voters() int        { return len(b.where((*seat).isVoter)) }
func (b *board) healthyVoters() int { return len(b.where((*seat).isHealthyVoter)) }
func (b *board) hasQuorum() bool    { return b.listed && b.healthyVoters() >= quorum(b.voters()) }

// play changes the board as a move that succeeds changes the cluster.
func (b *board) play(m move) {
	for _, s := range m.seats {
		switch m.verb {
		case found:
			b.listed, s.standing = true, voter
			s.run()
		case revive, start, restart:
			s.run()
		case addLearner:
			s.standing, s.started = learner, false
		case promote:
			s.standing, s.healthy = voter, true
		case remove:
			s.standing, s.healthy, s.leads = outside, false, false
		case wipe:
			s.hasData, s.running, s.leftovers, s.stranger, s.replaced = false, false, false, false, false
			s.retired = s.isBootstrap()
		case rewire:
		}
	}
}

func (s *seat) run() {
	s.started, s.hasData, s.running, s.leftovers, s.healthy = true, true, true, true, s.standing == voter
	s.drifted, s.changesMinor, s.changesURL, s.leads, s.founding = false, false, false, false, false
}

func names(seats []*seat) []string {
	list := make([]string, len(seats))
	for i, s := range seats {
		list[i] = s.name
	}
	return list
}
