package etcd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// rollout turns one cluster's moves into tasks.
type rollout struct {
	*planner
	*cluster
	wanted    *spec.Etcd
	board     *board
	occupants map[*seat]*occupant
	live      *live

	moves         []move
	initialVoters []*seat
	// peers and planned are the member list and the definitions at the point that planning has reached.
	peers   map[*seat]spec.Peer
	planned map[*seat]*definition
	// safeguarded tells that the snapshot ahead of an upgrade or a migration has been planned.
	safeguarded bool
}

func (p *planner) newRollout(c *cluster, wanted *spec.Etcd) *rollout {
	return &rollout{
		planner: p, cluster: c, wanted: wanted, live: newLive(c),
		occupants: map[*seat]*occupant{}, peers: map[*seat]spec.Peer{}, planned: map[*seat]*definition{},
	}
}

func (r *rollout) solve(t target) error {
	leaving := ""
	if r.Remove != "" {
		leaving = t.host
	}
	if err := r.checkMounts(r.wanted, leaving); err != nil && !r.Frozen && !r.CertificatesOnly {
		return err
	}
	// Definitions that outlived a first start tell of a cluster, whose disks may only not be mounted.
	if i := slices.IndexFunc(r.sites, func(s *site) bool { return s.defined != nil && !s.marked(founding) }); i >= 0 && !r.exists() {
		return fmt.Errorf("%s has been a member, and no host has data in %s; mount the disks, or run `etcdspray restore FILE --yes`, "+
			"or `etcdspray reset` to start anew", r.sites[i].host.Name, r.sites[i].dataDir)
	}
	r.setBoard(t)
	for x, o := range r.occupants {
		if x.standing != outside && (o.member != nil || o.want != nil) {
			r.peers[x] = o.peer()
		}
	}
	r.initialVoters = r.board.where(func(x *seat) bool { return x.isVoter() && r.occupants[x].member != nil })
	var err error
	r.moves, err = solve(r.board)
	takesRoot := func(m move) bool { return m.verb != rewire && m.verb != revive && m.verb != found }
	if err != nil || slices.ContainsFunc(r.moves, takesRoot) {
		return cmp.Or(r.checkLogin(), err)
	}
	return nil
}

// holders lists the members that the cluster ends up with, as far as the inventory has them.
func (r *rollout) holders() []*spec.Member {
	var members []*spec.Member
	for _, x := range r.board.where(func(x *seat) bool { return x.standing != outside && x.role != unlisted }) {
		members = append(members, r.occupants[x].want)
	}
	return members
}

func (r *rollout) givesUpSharedProgram() bool {
	return slices.ContainsFunc(r.sites, func(s *site) bool {
		return s.isLive() && s.defined != nil && s.defined.kind != r.want.Type && s.definedRuntime().sharesProgram()
	})
}

// lastRewire is where the moves that add and change members end, and those that remove them begin.
func (r *rollout) lastRewire() int {
	for i, m := range slices.Backward(r.moves) {
		if m.verb == rewire {
			return i
		}
	}
	return -1
}

func (r *rollout) planUntilRewire(certified bool) error {
	if r.moves[0].verb == revive {
		return r.planRevive(r.moves[0].seats, certified)
	}
	last := r.lastRewire()
	if err := r.planMoves(r.moves[:last]); err != nil {
		return err
	}
	r.setEndpoints(r.moves[last].seats)
	return nil
}

// planRest plans the removals, and returns the tasks that tidy up.
func (r *rollout) planRest() ([]tasks.Task, error) {
	if err := r.planMoves(r.moves[r.lastRewire()+1:]); err != nil {
		return nil, err
	}
	r.planAlarms()
	var finishing []tasks.Task
	for _, x := range r.board.seats {
		o := r.occupants[x]
		if x.isVoter() && !x.healthy {
			r.reportUnhealthy(x)
		}
		if x.usable && r.service == spec.MainService && (r.departs(x) || x.isVoter() && r.want.Type != spec.TypeKubeadm) {
			r.Vacated = append(r.Vacated, x.name)
		}
		if r.departs(x) {
			finishing = append(finishing, r.departure(o.site)...)
		}
		if !x.isVoter() || o.want == nil || !o.site.host.Usable() || r.Frozen || r.CertificatesOnly {
			continue
		}
		more, err := r.finish(x)
		if err != nil {
			return nil, err
		}
		finishing = append(finishing, more...)
	}
	return finishing, nil
}

func (r *rollout) reportUnhealthy(x *seat) {
	message := fmt.Sprintf("%s: the member of %s is not healthy; see `etcdspray status`", x.name, r.service.Name)
	if x.usable && x.role != unlisted && !r.CertificatesOnly {
		r.Faults = append(r.Faults, message)
	} else {
		r.warnf("%s", message)
	}
}

func (r *rollout) planMoves(moves []move) error {
	for _, m := range moves {
		var err error
		switch m.verb {
		case found:
			err = r.planFound(m.seats)
		case start:
			err = r.planStart(m.seats[0])
		case restart:
			err = r.planRestart(m.seats[0])
		case addLearner:
			r.planAddLearner(m.seats[0])
		case promote:
			r.planPromote(m.seats[0])
		case remove:
			r.planRemove(m.seats[0])
		case wipe:
			r.planWipe(m.seats[0])
		case rewire:
			r.setEndpoints(m.seats)
			err = r.rewire()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// joining is how a member would find the cluster at this point of the plan.
func (r *rollout) joining() spec.Start {
	return spec.Start{Peers: slices.Collect(maps.Values(r.peers)), Existing: true}
}
