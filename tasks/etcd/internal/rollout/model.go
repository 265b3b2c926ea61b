package rollout

import (
	"cmp"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/solver"
)

// describe boils every host and every member down to what the solver needs.
func (r *rollout) describe(t target) *solver.Cluster {
	model := &solver.Cluster{
		Listed:        len(r.cluster.Members) > 0,
		InUse:         r.wanted.Service == spec.MainService && r.Clients.InUse,
		AllRewirable:  r.Clients.AllUsable && !r.CertificatesOnly,
		AllowDowntime: r.AllowDowntime,
	}
	for _, joined := range r.cluster.Join(r.wanted) {
		m := &member{Member: joined, model: &solver.Member{Name: joined.Name}}
		if m.Instance != nil {
			r.describeHost(m)
			r.describeConsent(m, t)
		} else {
			m.model.MayRemove = r.Prune && !r.ClientsOnly || t.names(m.Listed, r.wanted.Service)
		}
		if m.model.Usable && m.Want != nil {
			r.describeDrift(m)
		}
		if m.Listed != nil {
			describeListed(m.model, m.Listed)
		}
		if m.model.Status != solver.NotMember && (m.Listed != nil || m.Want != nil) {
			m.peer = new(m.Peer())
		}
		r.members = append(r.members, m)
		model.Members = append(model.Members, m.model)
	}
	return model
}

func describeListed(model *solver.Member, listed *client.Member) {
	model.Status = solver.Voter
	if listed.IsLearner {
		model.Status = solver.Learner
	}
	model.Started = listed.HasStarted()
	model.Healthy = listed.Healthy()
	model.Leader = listed.IsLeader()
	model.Running = model.Running || listed.Status != nil
}

func (r *rollout) describeHost(m *member) {
	s := m.Instance
	*m.model = solver.Member{
		Name:         m.Name,
		Reachable:    s.Host.Reachable(),
		Usable:       s.Host.Usable() && !r.ClientsOnly && (s.HasData || !r.CertificatesOnly),
		HasData:      s.HasData && !r.neverHadLeader(),
		Running:      s.Running != nil,
		HasFiles:     s.HasData || s.Defined != nil || r.isBeingRemoved(s),
		OtherCluster: r.cluster.RunsOtherCluster(s),
		Retired:      s.Has(instance.Retired),
		FirstStart:   r.mayRepeatFirstStart(s),
	}
	switch {
	case m.Want == nil:
	case m.Want.Bootstrap:
		m.model.Role = solver.Bootstrap
	default:
		m.model.Role = solver.Permanent
	}
	if len(r.cluster.Members) == 0 && (s.HasData || r.wasMember(m.Want)) {
		m.model.Status = solver.Voter
		m.model.Started = true
	}
}

// describeConsent says what the user lets a run do to a host's member.
func (r *rollout) describeConsent(m *member, t target) {
	s := m.Instance
	if !t.isSet() {
		isOurs := m.Listed != nil || r.observed.HasLeftovers(s) || r.isBeingRemoved(s)
		m.model.MayRemove = m.Want == nil && r.Prune && !r.ClientsOnly && s.Host.InScope && isOurs
		isGone := m.Listed != nil && m.Listed.HasStarted() && !m.Listed.Healthy() && !s.HasData && s.Defined == nil
		m.model.MayReplace = isGone && m.model.Usable && m.Want != nil && slices.Contains(r.Reinstalled, m.Name)
		return
	}
	isTarget := t.host == m.Name
	takesOver := r.Replace != "" && t.host == "" && m.Listed == nil && !s.HasData
	m.model.Usable = m.model.Usable && (isTarget || takesOver)
	m.model.MayRemove = isTarget && r.Remove != ""
	m.model.MayReplace = isTarget && r.Replace != ""
}

// mayRepeatFirstStart holds while a first start may be repeated as it is. Data from a start with other members could not join in.
func (r *rollout) mayRepeatFirstStart(s *instance.State) bool {
	sameMembers := s.Settings()["initial-cluster"] == spec.NewCluster(r.wanted.InitialMembers()).InitialCluster()
	return s.Has(instance.FirstStart) && (!s.HasData || sameMembers)
}

// neverHadLeader reports that all the data there is comes from a first start that failed, so none was ever written.
func (r *rollout) neverHadLeader() bool {
	mayHaveWrites := func(s *instance.State) bool {
		return s.HasData && (!s.Has(instance.FirstStart) || s.WAL == nil || s.WAL.HasHadLeader())
	}
	return len(r.cluster.Members) == 0 && r.cluster.FindInstance(mayHaveWrites) == nil
}

// wasMember guesses, when no member answers, from the lists that the others last started with.
func (r *rollout) wasMember(want *spec.Member) bool {
	return want != nil && !want.Bootstrap && r.cluster.FindInstance(func(s *instance.State) bool {
		return s.HasData && slices.Contains(s.InitialPeerURLs(), cmp.Or(want.PeerURLs...))
	}) != nil
}
