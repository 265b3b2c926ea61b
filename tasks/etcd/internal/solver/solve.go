package solver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrDowntime is in the error of a plan that needs AllowDowntime.
var ErrDowntime = errors.New("pass --allow-downtime to accept a pause")

// solver applies steps to a cluster until it is as the inventory asks.
type solver struct {
	*Cluster
	steps []Step
}

// Solve is the whole policy, top to bottom. It leaves c as the steps leave the cluster.
// A StartAll comes alone, since only a cluster with quorum can say what else it needs.
func Solve(c *Cluster) ([]Step, error) {
	s := &solver{Cluster: c}
	phases := []func() error{s.checkData, s.repair, s.makeRoom, s.grow, s.roll, s.rewire, s.shrink}
	switch {
	case s.isNew():
		phases = []func() error{s.create, s.rewire}
	case !s.hasQuorum():
		phases = []func() error{s.regainQuorum}
	}
	for _, phase := range phases {
		if err := phase(); err != nil {
			return nil, err
		}
	}
	return s.steps, nil
}

func (s *solver) do(action Action, members ...*Member) {
	s.steps = append(s.steps, Step{action, members})
	s.apply(Step{action, members})
}

func (s *solver) each(match func(*Member) bool, act func(*Member) error) error {
	for _, m := range s.where(match) {
		if err := act(m); err != nil {
			return err
		}
	}
	return nil
}

func (m *Member) stays() bool { return m.Usable && m.Role != Unlisted && !m.MayRemove && !m.MayReplace }

func (s *solver) unhealthy() string {
	return strings.Join(names(s.where(func(m *Member) bool { return m.IsVoter() && !m.Healthy })), ", ")
}

// checkData stops at a host that is not what the member list takes it for.
func (s *solver) checkData() error {
	return s.each((*Member).stays, func(m *Member) error {
		var fault string
		switch {
		case m.OtherCluster:
			fault = "runs another etcd cluster than the other hosts"
		case m.IsVoter() && m.Started && !m.HasData && !m.Healthy:
			fault = "is a member, and its data is gone"
		case m.Status == NotMember && m.HasData && m.isPermanent():
			fault = "has etcd data, and is not a member"
		default:
			return nil
		}
		return fmt.Errorf("%s %s; `etcdspray member replace %[1]s --yes` makes it a fresh member, and keeps any old data aside",
			m.Name, fault)
	})
}

// repair brings back voters that are down, which costs nothing and may win back the margin that later steps need.
func (s *solver) repair() error {
	down := func(m *Member) bool { return m.stays() && m.IsVoter() && !m.Healthy && (!m.Running || m.Drifted) }
	for _, m := range s.where(down) {
		if m.HasData {
			s.do(Restart, m)
		} else {
			s.do(Start, m)
		}
	}
	return nil
}

func (s *solver) wantsToJoin(m *Member) bool {
	needed := m.isPermanent() || m.isBootstrap() && !m.HasData && !s.has((*Member).isPermanent)
	return m.Usable && !m.MayRemove && (m.MayReplace || m.Status == Learner && m.Role != Unlisted || m.Status == NotMember && needed)
}

// makeRoom takes out, ahead of any join or restart, the members that would block it or that are to be made anew.
func (s *solver) makeRoom() error {
	if !s.has(s.wantsToJoin) && !s.has(s.needsRestart) {
		return nil
	}
	deadAndLeaving := func(m *Member) bool { return m.MayRemove && m.Status != NotMember && !m.Healthy }
	if err := s.each(deadAndLeaving, s.remove); err != nil {
		return err
	}
	// A learner that lost its data cannot resume, and nothing depends on it.
	wiped := func(m *Member) bool { return m.stays() && m.Status == Learner && m.Started && !m.HasData }
	return s.each(func(m *Member) bool { return m.MayReplace || wiped(m) }, func(m *Member) error {
		if m.isHealthyVoter() && s.voters() > 1 {
			s.do(Rewire, s.where(func(other *Member) bool { return other.IsVoter() && other != m })...)
		}
		return s.remove(m)
	})
}

func (s *solver) remove(m *Member) error {
	if m.IsVoter() {
		left := len(s.where(func(other *Member) bool { return other.isHealthyVoter() && other != m }))
		if s.voters() == 1 {
			return fmt.Errorf("%s is the only member; add another first, or use `etcdspray reset`", m.Name)
		}
		if left < quorum(s.voters()-1) {
			return fmt.Errorf("removing %s would leave %d healthy of %d members, which is no quorum; repair or remove %s first",
				m.Name, left, s.voters()-1, s.unhealthy())
		}
	}
	if m.Status != NotMember {
		s.do(Remove, m)
	}
	if m.Usable && (m.HasFiles || m.MayReplace) {
		s.do(Wipe, m)
	}
	return nil
}

// grow adds members one at a time. etcd allows one learner, so an unfinished join goes first.
func (s *solver) grow() error {
	if err := s.each(func(m *Member) bool { return s.wantsToJoin(m) && m.Status == Learner }, s.join); err != nil {
		return err
	}
	return s.each(s.wantsToJoin, s.join)
}

func (s *solver) join(m *Member) error {
	stuck := s.where(func(other *Member) bool { return other.Status == Learner && other != m })
	if len(stuck) > 0 && m.Status == NotMember {
		return fmt.Errorf("%s cannot join while %s is a learner; finish that join, or run `etcdspray member remove %[2]s --yes`",
			m.Name, stuck[0].Name)
	}
	if s.voters() > 1 && s.healthyVoters() < quorum(s.voters()+1) {
		return fmt.Errorf("etcd lets %s join only when more members are healthy; repair or remove %s first", m.Name, s.unhealthy())
	}
	if m.Status == NotMember {
		s.do(AddLearner, m)
	}
	// A learner that has not published its URLs could not be wired, even if its process runs.
	if !m.Started || !m.Running || m.Drifted {
		s.do(Start, m)
	}
	s.do(Promote, m)
	return nil
}

func (s *solver) needsRestart(m *Member) bool {
	return m.stays() && m.IsVoter() && m.Drifted && !s.leaves(m)
}

// roll restarts the members whose settings have changed, the leader last.
func (s *solver) roll() error {
	if s.has(func(m *Member) bool { return s.needsRestart(m) && m.ChangesMinor }) && s.healthyVoters() < s.voters() {
		return fmt.Errorf("a change of minor version needs every member healthy; repair or remove %s first", s.unhealthy())
	}
	if err := s.each(func(m *Member) bool { return s.needsRestart(m) && !m.Leader }, s.restart); err != nil {
		return err
	}
	return s.each(s.needsRestart, s.restart)
}

func (s *solver) restart(m *Member) error {
	if s.healthyVoters()-1 < quorum(s.voters()) && !s.AllowDowntime {
		advice := "add members"
		if s.healthyVoters() < s.voters() {
			advice = "repair or remove " + s.unhealthy() + " first"
		}
		return fmt.Errorf("restarting %s would cost quorum: it takes %d of %d members, and %d would be left; %s, or %w",
			m.Name, quorum(s.voters()), s.voters(), s.healthyVoters()-1, advice, ErrDowntime)
	}
	changesURL := m.ChangesURL
	s.do(Restart, m)
	// Waiting until the end would leave the API servers with nothing but old URLs.
	if changesURL {
		s.do(Rewire, s.where((*Member).IsVoter)...)
	}
	return nil
}

// leaves reports whether a member is to go: by consent, or as a bootstrap member that has done its job.
func (s *solver) leaves(m *Member) bool {
	isMissing := func(other *Member) bool { return other.isPermanent() && !other.isHealthyVoter() }
	relieved := s.has((*Member).isPermanent) && !s.has(isMissing)
	return m.MayRemove || m.isBootstrap() && m.Usable && relieved && s.AllRewirable
}

func (s *solver) rewire() error {
	staying := s.where(func(m *Member) bool { return m.IsVoter() && !s.leaves(m) })
	if len(staying) == 0 {
		return errors.New("no member would be left; add another first, or use `etcdspray reset`")
	}
	s.do(Rewire, staying...)
	return nil
}

// shrink removes the unhealthy first, since that only ever helps quorum, and the leader last.
func (s *solver) shrink() error {
	leaving := s.where(s.leaves)
	for _, turn := range []func(*Member) bool{
		func(m *Member) bool { return !m.Healthy },
		func(m *Member) bool { return m.Healthy && !m.Leader },
		func(m *Member) bool { return m.Healthy },
	} {
		if err := s.each(func(m *Member) bool { return slices.Contains(leaving, m) && turn(m) }, s.remove); err != nil {
			return err
		}
	}
	return nil
}
