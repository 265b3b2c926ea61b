package etcd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Clients are the API servers, as far as etcd's plan must mind them.
type Clients interface {
	// InUse reports whether any exists, and AllUsable whether this run can change them all.
	InUse() bool
	AllUsable() bool
	// Files gives the CA file and the certificate that a host's API server goes on using, if it has them.
	Files(host string) (ca string, pair spec.Pair)
	// Rewire continues from where its last plan leaves the API servers.
	Rewire(spec.Storage) (tasks.Plan, error)
	// Stop halts them until the next Rewire.
	Stop() tasks.Plan
}

// Options are what a plan is made with, beside the state and the inventory.
type Options struct {
	Store   *artifact.Store
	Clients Clients
	// Kubelet lists the tasks that make a host able to run a static pod.
	Kubelet func(*host.Host) ([]tasks.Task, error)
	// StaleKubelet, which may be nil, gives the task that updates a kubelet which runs for etcd alone, or nil if it needs none.
	StaleKubelet func(*host.Host) *tasks.Task
	// Stamp goes into the names of what is moved aside.
	Stamp string

	// Frozen leaves the members as they are, and looks after clients only.
	Frozen bool
	// Prune removes the members that the inventory does not ask for.
	Prune bool
	// Remove and Replace name a member or its host. With either, no other member is changed.
	Remove, Replace string
	AllowDowntime   bool
	// CertificatesOnly passes over every difference but those that certificates cause.
	CertificatesOnly bool
	// Renew reissues every certificate.
	Renew bool
	// Recovering lets a broken events cluster pass with a warning.
	Recovering bool
	// DiscardNewer lets a recovery go on from a survivor that is behind another member.
	DiscardNewer bool
}

// Result is a plan, and what it leads to.
type Result struct {
	Plan    tasks.Plan
	Storage spec.Storage
	// Then is set when the hosts must be observed again after this plan. It says what is left to do.
	Then string
	// Warnings tell what the plan leaves undone, and Notes what else to know before it runs.
	Warnings, Notes []string
	// Faults tell what is wrong within the plan's scope, and is put right by none of its tasks.
	Faults []string
	// Vacated lists the hosts whose static pods go away.
	Vacated []string
	// Joined lists the hosts whose members the plan adds.
	Joined []string
	// Last goes after the plan, and after whatever the caller adds to it.
	Last []tasks.Task
}

// planner gathers one Result.
type planner struct {
	Options
	Result
	state *State
	want  *spec.Cluster
	trust trust
	// setup holds the tasks that disturb nothing and go before all others.
	setup []tasks.Task
	// once holds the jobs that the two clusters of a host share, and that have been planned.
	once map[[2]string]bool
	// discards holds the hosts whose data this plan moves aside.
	discards map[string]bool
	// leaving is the state's leavers, which every seat is checked against.
	leaving map[string]string
}

func (s *State) newPlanner(want *spec.Cluster, opts Options) *planner {
	s.Match(want)
	return &planner{
		Options: opts, state: s, want: want, trust: s.trust, leaving: s.leavers(),
		once: map[[2]string]bool{}, discards: map[string]bool{},
	}
}

func (p *planner) first(job string, h *host.Host) bool {
	key := [2]string{job, h.Name}
	defer func() { p.once[key] = true }()
	return !p.once[key]
}

func (p *planner) warnf(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(p.Warnings, message) {
		p.Warnings = append(p.Warnings, message)
	}
}

func (p *planner) notef(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, message) {
		p.Notes = append(p.Notes, message)
	}
}

// result puts the setup ahead of the steps.
func (p *planner) result() Result {
	var plan tasks.Plan
	plan.Add(p.setup...)
	p.Plan = append(plan, p.Plan...)
	return p.Result
}

// Plan works out how to make etcd, its certificates and its clients' wiring match the inventory.
func (s *State) Plan(want *spec.Cluster, opts Options) (Result, error) {
	p := s.newPlanner(want, opts)
	if err := p.checkHosts(); err != nil {
		return Result{}, err
	}
	if err := p.settleTrust(); err != nil {
		return Result{}, err
	}
	rollouts, err := p.solve()
	if err != nil {
		return Result{}, err
	}
	p.setup = append(p.setup, p.labelTasks(rollouts[0].holders())...)
	certified, err := p.planCertificates(rollouts[0].holders())
	if err != nil {
		return Result{}, err
	}
	if p.Then == "" {
		err = p.planRollouts(rollouts, certified)
	}
	return p.result(), err
}

func (p *planner) checkHosts() error {
	if name := p.state.main().unplaced(p.want.Main()); name != "" && p.Prune {
		return fmt.Errorf("--prune cannot tell which member is on %s, which is out of reach; name the one to go with `etcdspray member remove`", name)
	}
	var errs []error
	for _, c := range p.state.clusters {
		if slices.ContainsFunc(c.sites, func(s *site) bool { return s.marked(restoring) }) {
			return fmt.Errorf("a restore of %s was cut short, so members may differ in their data; run the same `etcdspray restore` again", c.service.Name)
		}
		errs = append(errs, c.checkSplit())
		for _, s := range c.sites {
			if s.settings()["wal-dir"] != "" {
				errs = append(errs, fmt.Errorf("%s: the member keeps its log apart, with wal-dir, and etcdspray would not move that with its data; mount it at %s instead",
					s.host.Name, walDir(s.dataDir)))
			}
			if s.running != nil && s.defined == nil && s.host.InScope {
				errs = append(errs, fmt.Errorf("%s: etcd runs on %s, started by neither %s nor %s; etcdspray adopts only the layouts of Kubespray and kubeadm",
					s.host.Name, s.dataDir, c.service.UnitFile(), s.host.Paths.Manifest(c.service.Name)))
			}
		}
	}
	return errors.Join(errs...)
}

// solve finds the moves of each cluster, the main one first.
func (p *planner) solve() ([]*rollout, error) {
	target, err := p.findTarget()
	if err != nil {
		return nil, err
	}
	p.discards[target.host] = true
	p.Storage.EventsUnknown = p.state.eventsAreElsewhere(p.want)
	var rollouts []*rollout
	for i, c := range p.state.clusters {
		if i >= len(p.want.Etcd) {
			break
		}
		r := p.newRollout(c, p.want.Etcd[i])
		switch err := r.solve(target); {
		case err == nil:
			rollouts = append(rollouts, r)
		case i > 0 && (p.Recovering || target.isSet()):
			p.Storage.EventsUnknown = true
			p.warnf("%s is left as it is: %v", c.service.Name, err)
		case i > 0:
			return nil, fmt.Errorf("%s: %w", c.service.Name, err)
		default:
			return nil, err
		}
	}
	return rollouts, nil
}

// planRollouts does all that adds or changes members, rewires once for both clusters, and then lets members go.
func (p *planner) planRollouts(rollouts []*rollout, certified bool) error {
	for _, r := range rollouts {
		r.setEndpoints(r.initialVoters)
	}
	main := rollouts[0]
	// The events cluster must not lose its program while it still runs it.
	if main.givesUpSharedProgram() {
		rollouts = slices.Clone(rollouts)
		slices.Reverse(rollouts)
	}
	for _, r := range rollouts {
		if err := r.planUntilRewire(certified); err != nil {
			return err
		}
	}
	if p.Then != "" {
		return nil
	}
	if err := p.rewire(); err != nil {
		return err
	}
	var finishing []tasks.Task
	for _, r := range rollouts {
		more, err := r.planRest()
		if err != nil {
			return err
		}
		finishing = append(finishing, more...)
	}
	main.planNotes()
	p.planDisabledEvents()
	p.Plan.Add(finishing...)
	return nil
}

func (p *planner) rewire() error {
	plan, err := p.Clients.Rewire(p.Storage)
	p.Plan = append(p.Plan, plan...)
	return err
}

func (p *planner) planDisabledEvents() {
	events := p.state.events()
	if len(p.want.Etcd) > 1 || !events.exists() || p.Frozen {
		return
	}
	if !p.Prune || !p.Clients.AllUsable() {
		p.warnf("etcd_events_cluster_enabled is off, and the events cluster stays; `apply --prune` removes it")
		return
	}
	var wipes shutdown
	for _, s := range events.sites {
		if s.host.Usable() && (s.hasData || s.defined != nil) {
			wipes.add(s, s.wipeTask(p.Stamp))
		}
	}
	p.Plan = append(p.Plan, wipes.plan()...)
}
