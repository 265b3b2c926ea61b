package rollout

import (
	"cmp"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/solver"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// rollout turns one cluster's steps into tasks.
type rollout struct {
	*planner
	wanted  *spec.Etcd
	cluster *state.Cluster
	client  *client.Cluster

	members       []*member
	initialVoters []*member
	steps         []step
	// hasSnapshot tells that the snapshot ahead of an upgrade or a migration has been planned.
	hasSnapshot bool
}

// member is a host, a member, or both.
type member struct {
	state.Member
	// model is the solver's view. Once that has run, it is the member as the whole plan leaves it.
	model *solver.Member
	// drift names what a restart would change.
	drift []string
	// peer and planned are the entry in the member list and the new definition at the point that planning has reached.
	peer    *spec.Peer
	planned *instance.Definition
}

type step struct {
	action  solver.Action
	members []*member
}

func (p *planner) newRollout(wanted *spec.Etcd) *rollout {
	c := p.observed.Cluster(wanted.Service)
	return &rollout{planner: p, wanted: wanted, cluster: c, client: c.Client()}
}

func (r *rollout) where(match func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(r.members), func(m *member) bool { return !match(m) })
}

func (r *rollout) solve(t target) error {
	if err := r.checkDisks(t); err != nil {
		return err
	}
	model := r.describe(t)
	r.initialVoters = r.where(func(m *member) bool { return m.model.IsVoter() && m.Listed != nil })
	steps, err := solver.Solve(model)
	for _, s := range steps {
		r.steps = append(r.steps, step{s.Action, r.where(func(m *member) bool { return slices.Contains(s.Members, m.model) })})
	}
	needsRoot := func(s step) bool {
		return s.action != solver.Rewire && s.action != solver.StartAll && s.action != solver.Create
	}
	if err != nil || slices.ContainsFunc(r.steps, needsRoot) {
		return cmp.Or(r.cluster.CheckLogin(), err)
	}
	return nil
}

// does reports whether the plan has a step with that action for a member.
func (r *rollout) does(action solver.Action, m *member) bool {
	return slices.ContainsFunc(r.steps, func(s step) bool { return s.action == action && slices.Contains(s.members, m) })
}

// finalMembers lists the members that the cluster ends up with, as far as the inventory has them.
func (r *rollout) finalMembers() []*spec.Member {
	var final []*spec.Member
	for _, m := range r.members {
		if m.model.Status != solver.NotMember && m.Want != nil {
			final = append(final, m.Want)
		}
	}
	return final
}

func (r *rollout) givesUpSharedBinary() bool {
	return r.cluster.FindInstance(func(s *instance.State) bool {
		return s.IsLive() && s.Defined != nil && s.Defined.Type != r.want.Type && s.DefinedRuntime().SharesBinary()
	}) != nil
}

// lastRewire is where the steps that add and change members end, and those that remove them begin.
func (r *rollout) lastRewire() int {
	for i, s := range slices.Backward(r.steps) {
		if s.action == solver.Rewire {
			return i
		}
	}
	return -1
}

func (r *rollout) planGrowth(newCertificates bool) error {
	if r.steps[0].action == solver.StartAll {
		return r.planStartAll(r.steps[0].members, newCertificates)
	}
	last := r.lastRewire()
	if err := r.planSteps(r.steps[:last]); err != nil {
		return err
	}
	r.setEndpoints(r.steps[last].members)
	return nil
}

func (r *rollout) planShrinking() error {
	if err := r.planSteps(r.steps[r.lastRewire()+1:]); err != nil {
		return err
	}
	r.planAlarms()
	return nil
}

func (r *rollout) planSteps(steps []step) error {
	for _, s := range steps {
		var err error
		switch s.action {
		case solver.Create:
			err = r.planCreate(s.members)
		case solver.Start:
			err = r.planStart(s.members[0])
		case solver.Restart:
			err = r.planRestart(s.members[0])
		case solver.AddLearner:
			r.planAddLearner(s.members[0])
		case solver.Promote:
			r.planPromote(s.members[0])
		case solver.Remove:
			r.planRemove(s.members[0])
		case solver.Wipe:
			r.planWipe(s.members[0])
		case solver.Rewire:
			r.setEndpoints(s.members)
			r.change.Interim = append(r.change.Interim, Phase{r.takePlan(), r.storage})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) setEndpoints(voters []*member) {
	var endpoints []spec.Endpoint
	for _, m := range voters {
		if m.planned != nil {
			endpoints = append(endpoints, m.FutureEndpoint())
		} else if e, ok := m.Endpoint(); ok {
			endpoints = append(endpoints, e)
		}
	}
	if r.wanted.Service == spec.MainService {
		r.storage.Main = endpoints
	} else {
		r.storage.Events = endpoints
	}
}

// enlist gives a member the inventory's entry in the member list.
func (m *member) enlist() { m.peer = &spec.Peer{Name: m.Want.Name, URLs: m.Want.PeerURLs} }

// joining is how a member would find the cluster at this point of the plan.
func (r *rollout) joining() spec.Start {
	start := spec.Start{Existing: true}
	for _, m := range r.members {
		if m.peer != nil {
			start.Peers = append(start.Peers, *m.peer)
		}
	}
	return start
}

// peerHosts lists the hosts whose members will dial this one at this point of the plan, as far as they are known to be well.
func (r *rollout) peerHosts(m *member) []*host.Host {
	var hosts []*host.Host
	for _, other := range r.members {
		isWell := other.planned != nil || other.Listed == nil || other.Listed.Healthy()
		if other != m && other.peer != nil && isWell && other.Instance != nil && other.Instance.Host.Reachable() {
			hosts = append(hosts, other.Instance.Host)
		}
	}
	return hosts
}

// task starts one that asks the cluster, and so needs no host.
func (r *rollout) task(m *member, id, name string, do ...tasks.Action) tasks.Task {
	return tasks.Task{ID: r.wanted.Name + "." + id, Host: m.Name, Name: name, Do: tasks.Sequence(do...)}
}
