package etcd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrDowntime is in the error of a plan that needs Options.AllowDowntime.
var ErrDowntime = errors.New("pass --allow-downtime to accept a pause")

// solver plays moves on a board until it is as the inventory asks.
type solver struct {
	*board
	moves []move
}

// solve is the whole policy, top to bottom. It leaves the board as the moves leave the cluster.
// A revive comes alone, since only a cluster with quorum can say what else it needs.
func solve(b *board) ([]move, error) {
	s := &solver{board: b}
	phases := []func() error{s.checkData, s.repair, s.makeRoom, s.grow, s.roll, s.rewire, s.shrink}
	switch {
	case s.isUnborn():
		phases = []func() error{s.found, s.rewire}
	case !s.hasQuorum():
		phases = []func() error{s.revive}
	}
	for _, phase := range phases {
		if err := phase(); err != nil {
			return nil, err
		}
	}
	return s.moves, nil
}

func (s *solver) do(v verb, seats ...*seat) {
	s.moves = append(s.moves, move{v, seats})
	s.play(move{v, seats})
}

func (s *solver) each(match func(*seat) bool, act func(*seat) error) error {
	for _, x := range s.where(match) {
		if err := act(x); err != nil {
			return err
		}
	}
	return nil
}

// isUnborn also holds for a first start that was cut short before it had quorum.
func (s *solver) isUnborn() bool {
	if !s.listed && !s.has(func(x *seat) bool { return x.hasData }) {
		return true
	}
	unmarked := func(x *seat) bool { return !x.founding }
	return !s.hasQuorum() && !slices.ContainsFunc(s.founders(), unmarked) && !s.has(func(x *seat) bool { return x.hasData && !x.founding })
}

// founders are the permanent members. Bootstrap members stand in while there are none, or --limit leaves them all out.
func (s *solver) founders() []*seat {
	if s.has((*seat).isBootstrap) && !s.has(func(x *seat) bool { return x.isPermanent() && x.usable }) {
		return s.where((*seat).isBootstrap)
	}
	return s.where((*seat).isPermanent)
}

func (s *solver) found() error {
	founders := s.founders()
	if s.inUse {
		return errors.New("the API servers are wired to an etcd cluster, and no host in reach has its data; " +
			"an empty cluster would take away every object, so bring the hosts back or run `etcdspray restore FILE --yes`")
	}
	if s.has(func(x *seat) bool { return x.role != unlisted && (x.evicted || x.replaced) }) {
		return errors.New("no host in reach has a cluster whose members could change; `etcdspray apply` founds one")
	}
	for _, x := range s.where(func(x *seat) bool { return x.role != unlisted }) {
		isFounder := slices.Contains(founders, x)
		switch {
		case !x.seen && (isFounder || x.isBootstrap()):
			return fmt.Errorf("%s cannot be reached, so it may hold the data of a cluster; no new one is founded without it", x.name)
		case isFounder && !x.usable:
			return fmt.Errorf("a new cluster starts with all its members, and this run leaves out %s; see --limit and --tags", x.name)
		case isFounder && x.retired:
			return fmt.Errorf("%s has handed its cluster over already, and founds no second one; list the permanent members in the group etcd", x.name)
		}
	}
	s.do(found, founders...)
	return nil
}

// revive starts a cluster that has no quorum, if enough members still have their data or never had any.
func (s *solver) revive() error {
	able := s.where(func(x *seat) bool {
		return x.isVoter() && x.usable && !x.stranger && (x.hasData || !x.started && x.role != unlisted)
	})
	others := s.where(func(x *seat) bool { return x.isVoter() && !x.usable && x.running })
	if len(able) == 0 && len(others) > 0 {
		return errors.New("the cluster has no quorum, and this run may change no member; see `etcdspray status`")
	}
	if len(able)+len(others) < quorum(s.voters()) {
		return fmt.Errorf("quorum is lost: it takes %d of %d members, and only %d in reach have data; bring the others back, "+
			"or run `etcdspray restore --from-member NAME --yes` with the survivor that `etcdspray status` names",
			quorum(s.voters()), s.voters(), len(able)+len(others))
	}
	s.do(revive, able...)
	return nil
}

// checkData stops at a host that is not what the member list takes it for.
func (s *solver) checkData() error {
	return s.each(func(x *seat) bool { return x.usable && x.role != unlisted && !x.replaced && !x.evicted }, func(x *seat) error {
		var fault string
		switch {
		case x.stranger:
			fault = "runs another etcd cluster than the other hosts"
		case x.isVoter() && x.started && !x.hasData && !x.healthy:
			fault = "is a member, and its data is gone"
		case x.standing == outside && x.hasData && x.isPermanent():
			fault = "has etcd data, and is not a member"
		default:
			return nil
		}
		return fmt.Errorf("%s %s; `etcdspray member replace %[1]s --yes` makes it a fresh member, and keeps any old data aside", x.name, fault)
	})
}

func (x *seat) stays() bool { return x.usable && x.role != unlisted && !x.evicted && !x.replaced }

// repair brings back voters that are down, which costs nothing and may win back the margin that later moves need.
func (s *solver) repair() error {
	down := func(x *seat) bool { return x.stays() && x.isVoter() && !x.healthy && (!x.running || x.drifted) }
	for _, x := range s.where(down) {
		if x.hasData {
			s.do(restart, x)
		} else {
			s.do(start, x)
		}
	}
	return nil
}

func (s *solver) wantsToJoin(x *seat) bool {
	needed := x.isPermanent() || x.isBootstrap() && !x.hasData && !s.has((*seat).isPermanent)
	return x.usable && !x.evicted && (x.replaced || x.standing == learner && x.role != unlisted || x.standing == outside && needed)
}

// makeRoom takes out, ahead of any join or restart, the members that would block it or that are to be made anew.
func (s *solver) makeRoom() error {
	if !s.has(s.wantsToJoin) && !s.has(s.isDue) {
		return nil
	}
	deadWeight := func(x *seat) bool { return x.evicted && x.standing != outside && !x.healthy }
	if err := s.each(deadWeight, s.takeOut); err != nil {
		return err
	}
	// A learner that lost its data cannot resume, and nothing depends on it.
	wiped := func(x *seat) bool { return x.stays() && x.standing == learner && x.started && !x.hasData }
	return s.each(func(x *seat) bool { return x.replaced || wiped(x) }, func(x *seat) error {
		if x.isHealthyVoter() && s.voters() > 1 {
			s.do(rewire, s.where(func(y *seat) bool { return y.isVoter() && y != x })...)
		}
		return s.takeOut(x)
	})
}

func (s *solver) takeOut(x *seat) error {
	if x.isVoter() {
		left := len(s.where(func(y *seat) bool { return y.isHealthyVoter() && y != x }))
		if s.voters() == 1 {
			return fmt.Errorf("%s is the only member; add another first, or use `etcdspray reset`", x.name)
		}
		if left < quorum(s.voters()-1) {
			return fmt.Errorf("removing %s would leave %d healthy of %d members, which is no quorum; mend or remove %s first",
				x.name, left, s.voters()-1, s.unhealthy())
		}
	}
	if x.standing != outside {
		s.do(remove, x)
	}
	if x.usable && (x.leftovers || x.replaced) {
		s.do(wipe, x)
	}
	return nil
}

func (s *solver) unhealthy() string {
	return strings.Join(names(s.where(func(x *seat) bool { return x.isVoter() && !x.healthy })), ", ")
}

// grow adds members one at a time. etcd allows one learner, so an unfinished join goes first.
func (s *solver) grow() error {
	if err := s.each(func(x *seat) bool { return s.wantsToJoin(x) && x.standing == learner }, s.join); err != nil {
		return err
	}
	return s.each(s.wantsToJoin, s.join)
}

func (s *solver) join(x *seat) error {
	if stuck := s.where(func(y *seat) bool { return y.standing == learner && y != x }); len(stuck) > 0 && x.standing == outside {
		return fmt.Errorf("%s cannot join while %s is a learner; finish that join, or run `etcdspray member remove %[2]s --yes`", x.name, stuck[0].name)
	}
	if s.voters() > 1 && s.healthyVoters() < quorum(s.voters()+1) {
		return fmt.Errorf("etcd lets %s join only when more members are healthy; mend or remove %s first", x.name, s.unhealthy())
	}
	if x.standing == outside {
		s.do(addLearner, x)
	}
	// A learner that has not published its URLs could not be wired, even if its process runs.
	if !x.started || !x.running || x.drifted {
		s.do(start, x)
	}
	s.do(promote, x)
	return nil
}

func (s *solver) isDue(x *seat) bool { return x.stays() && x.isVoter() && x.drifted && !s.leaves(x) }

// roll restarts the members whose settings have changed, the leader last.
func (s *solver) roll() error {
	if s.has(func(x *seat) bool { return s.isDue(x) && x.changesMinor }) && s.healthyVoters() < s.voters() {
		return fmt.Errorf("a change of minor version needs every member healthy; mend or remove %s first", s.unhealthy())
	}
	if err := s.each(func(x *seat) bool { return s.isDue(x) && !x.leads }, s.restart); err != nil {
		return err
	}
	return s.each(s.isDue, s.restart)
}

func (s *solver) restart(x *seat) error {
	if s.healthyVoters()-1 < quorum(s.voters()) && !s.allowDowntime {
		advice := "add members"
		if s.healthyVoters() < s.voters() {
			advice = "mend or remove " + s.unhealthy() + " first"
		}
		return fmt.Errorf("restarting %s would cost quorum: it takes %d of %d members, and %d would be left; %s, or %w",
			x.name, quorum(s.voters()), s.voters(), s.healthyVoters()-1, advice, ErrDowntime)
	}
	movesURL := x.changesURL
	s.do(restart, x)
	// Waiting until the end would leave the API servers with nothing but old URLs.
	if movesURL {
		s.do(rewire, s.where((*seat).isVoter)...)
	}
	return nil
}

// leaves reports whether a seat is to be emptied: by consent, or as a bootstrap member that has done its job.
func (s *solver) leaves(x *seat) bool {
	relieved := s.has((*seat).isPermanent) && !s.has(func(y *seat) bool { return y.isPermanent() && !y.isHealthyVoter() })
	return x.evicted || x.isBootstrap() && x.usable && relieved && s.allRewirable
}

func (s *solver) rewire() error {
	staying := s.where(func(x *seat) bool { return x.isVoter() && !s.leaves(x) })
	if len(staying) == 0 {
		return errors.New("no member would be left; add another first, or use `etcdspray reset`")
	}
	s.do(rewire, staying...)
	return nil
}

// shrink removes the unhealthy first, since that only ever helps quorum, and the leader last.
func (s *solver) shrink() error {
	leaving := s.where(s.leaves)
	for _, turn := range []func(*seat) bool{
		func(x *seat) bool { return !x.healthy },
		func(x *seat) bool { return x.healthy && !x.leads },
		func(x *seat) bool { return x.healthy },
	} {
		if err := s.each(func(x *seat) bool { return slices.Contains(leaving, x) && turn(x) }, s.takeOut); err != nil {
			return err
		}
	}
	return nil
}
