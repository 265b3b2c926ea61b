package solver

import (
	"errors"
	"fmt"
	"slices"
)

// isNew also holds for a first start that was cut short before it had quorum.
func (s *solver) isNew() bool {
	if !s.Listed && !s.has(func(m *Member) bool { return m.HasData }) {
		return true
	}
	allMarked := !slices.ContainsFunc(s.initialMembers(), func(m *Member) bool { return !m.FirstStart })
	return !s.hasQuorum() && allMarked && !s.has(func(m *Member) bool { return m.HasData && !m.FirstStart })
}

// initialMembers are the permanent ones. Bootstrap members stand in while there are none, or --limit leaves them all out.
func (s *solver) initialMembers() []*Member {
	if s.has((*Member).isBootstrap) && !s.has(func(m *Member) bool { return m.isPermanent() && m.Usable }) {
		return s.where((*Member).isBootstrap)
	}
	return s.where((*Member).isPermanent)
}

func (s *solver) create() error {
	initial := s.initialMembers()
	if s.InUse {
		return errors.New("the API servers are wired to an etcd cluster, and no reachable host has its data; " +
			"an empty cluster would take away every object, so bring the hosts back or run `etcdspray restore FILE --yes`")
	}
	if s.has(func(m *Member) bool { return m.Role != Unlisted && (m.MayRemove || m.MayReplace) }) {
		return errors.New("no reachable host has a cluster whose members could change; `etcdspray apply` creates one")
	}
	for _, m := range s.where(func(m *Member) bool { return m.Role != Unlisted }) {
		isInitial := slices.Contains(initial, m)
		switch {
		case !m.Reachable && (isInitial || m.isBootstrap()):
			return fmt.Errorf("%s is unreachable, and may hold the data of a cluster, so no new one is created; "+
				"bring it back, or take it out of the inventory", m.Name)
		case isInitial && !m.Usable:
			return fmt.Errorf("a new cluster starts with all its members, and this run leaves out %s; see --limit and --tags", m.Name)
		case isInitial && m.Retired:
			return fmt.Errorf("%s has handed its cluster over already, and bootstraps no second one; "+
				"list the permanent members in the group etcd", m.Name)
		}
	}
	s.do(Create, initial...)
	return nil
}

// regainQuorum starts a cluster that has no quorum, if enough members still have their data or never had any.
func (s *solver) regainQuorum() error {
	able := s.where(func(m *Member) bool {
		return m.IsVoter() && m.Usable && !m.OtherCluster && (m.HasData || !m.Started && m.Role != Unlisted)
	})
	others := s.where(func(m *Member) bool { return m.IsVoter() && !m.Usable && m.Running })
	if len(able) == 0 && len(others) > 0 {
		return errors.New("the cluster has no quorum, and this run may change no member; see `etcdspray status`")
	}
	if len(able)+len(others) < quorum(s.voters()) {
		return fmt.Errorf("quorum is lost: it takes %d of %d members, and only %d are reachable and have data; bring the others back, "+
			"or run `etcdspray restore --from-member NAME --yes` with the survivor that `etcdspray status` names",
			quorum(s.voters()), s.voters(), len(able)+len(others))
	}
	s.do(StartAll, able...)
	return nil
}
