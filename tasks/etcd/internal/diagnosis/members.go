package diagnosis

import (
	"cmp"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// mayBeWell reports a host whose member nobody can judge: it cannot be logged in to, or its disk is not mounted.
func (d *diagnosis) mayBeWell(m *spec.Member) bool {
	s := d.On(m.Host.Name)
	return !s.Host.Reachable() || s.MissingMount(m.DataDir) != ""
}

func (d *diagnosis) noQuorum() {
	survivors := slices.DeleteFunc(slices.Clone(d.Instances), func(s *instance.State) bool { return !s.HasData || d.RunsOtherCluster(s) })
	size := max(len(d.Members), len(survivors))
	if len(d.Members) == 0 {
		size = max(size, len(d.wanted.InitialMembers()))
	}
	if len(survivors) >= client.Quorum(size) {
		d.add("no-leader", fixApply, "there is no leader, although %d of %d members have their data; "+
			"they are stopped, or cannot reach each other", len(survivors), size)
		return
	}
	if len(survivors) == 0 {
		d.add("no-leader", d.unlessUnreachable(fixRestore), "there is no leader, and no reachable member has data")
		return
	}
	ahead, how := d.furthestAhead(), "is furthest ahead"
	if ahead == nil || slices.ContainsFunc(survivors, func(s *instance.State) bool { return s.Status == nil }) {
		ahead = slices.MaxFunc(survivors, func(a, b *instance.State) int { return cmp.Compare(a.LastWrite(), b.LastWrite()) })
		how = "is furthest ahead, by its log's last change"
	}
	name := cmp.Or(ahead.Settings()["name"], ahead.Host.Name)
	d.add("no-leader", "bring the others back; only if they are lost for good: etcdspray restore --from-member "+name+" --yes",
		"quorum is lost: it takes %d of %d members, and only %d are reachable and have data; %s on %s %s",
		client.Quorum(size), size, len(survivors), name, ahead.Host.Name, how)
}

// memberProblems advises to remove or replace a member only where it is known not to be healthy, or else says on what condition.
func (d *diagnosis) memberProblems() {
	for i, m := range d.Members {
		s, condition := d.InstanceOf(m), d.report.Members[i].State
		isWanted := s != nil && d.wanted.Member(s.Host.Name) != nil
		// Only its facts tell the address of a host without ip.
		mayBeWanted := s == nil && d.UnmatchedHost(d.wanted) != ""
		switch {
		case m.IsLearner && (isWanted || mayBeWanted):
			d.add("stuck-learner", fixApply, "%s is a learner that has not been promoted", m)
		case m.IsLearner:
			d.add("stuck-learner", fixRemove(m.String()), "%s is a learner that the inventory does not list", m)
		case m.Healthy() && !isWanted && !mayBeWanted:
			d.add("unlisted-member", "add its host to the inventory; only if it is meant to go: "+fixRemove(m.String()),
				"%s is a member that the inventory does not list", m.String())
		case m.Healthy():
		case condition == "unreachable":
			d.add("member-down", "bring it back; only if its host is lost for good: "+fixRemove(m.String()), "%s is unreachable", m)
		case s == nil:
			d.add("member-down", "check its log and its network", "%s is %s", m, condition)
		default:
			d.downMember(m, s, condition)
		}
	}
}

func (d *diagnosis) downMember(m *client.Member, s *instance.State, condition string) {
	switch {
	case s.MissingMount(s.DataDir) != "" || d.RunsOtherCluster(s):
	case condition == "no data":
		d.add("member-wiped", fixReplace(m.String()), "%s on %s has lost its data", m, s.Host.Name)
	case s.IsDamaged():
		d.add("member-down", fixReplace(m.String()),
			"%s on %s does not start, and its log says that its database is damaged", m, s.Host.Name)
	case s.Running == nil && s.Host.Reachable():
		d.add("member-down", fixApply, "%s on %s is not running", m, s.Host.Name)
	case m.Status != nil:
		d.add("member-down", "check its log and its network", "%s is not healthy: %v", m, m.Status.Unhealthy)
	default:
		d.add("member-down", "check its log and its network", "%s is %s: %v", m, condition, s.StatusErr)
	}
}

func (d *diagnosis) hostProblems() {
	const ifUnneeded = "take the host out of the inventory; only if its data is not needed: "
	for _, s := range d.Instances {
		m, name := d.wanted.Member(s.Host.Name), s.Host.Name
		switch {
		case m == nil || !s.Host.Reachable():
		case d.RunsOtherCluster(s):
			d.add("split-cluster", ifUnneeded+fixReplace(name), "%s runs the cluster %s, and the others %s",
				name, client.Hex(s.Status.ClusterID()), client.Hex(d.ClusterID))
		case s.Member == nil && s.HasData:
			d.add("not-a-member", ifUnneeded+fixReplace(name), "%s has etcd data, and is not a member", name)
		case s.Member == nil && !m.Bootstrap:
			d.add("not-a-member", fixApply, "%s has not joined yet", name)
		case s.Status != nil && s.Defined != nil && !s.Defined.Version.IsZero() && s.Defined.Version != s.Status.Version:
			d.add("installed-version", fixApply, "%s runs etcd %s, and its next start would run %s",
				name, s.Status.Version, s.Defined.Version)
		}
	}
}

// furthestAhead is the member that answers and has the most of the log, or nil.
func (d *diagnosis) furthestAhead() *instance.State {
	var ahead *instance.State
	for _, s := range d.Instances {
		if s.Status != nil && !d.RunsOtherCluster(s) && (ahead == nil || s.Status.RaftIndex > ahead.Status.RaftIndex) {
			ahead = s
		}
	}
	return ahead
}
