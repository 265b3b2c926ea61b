package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/etcd"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// Parts are the things that --tags can choose from.
type Parts struct{ Etcd, ControlPlane, Nodes bool }

// Change says what a run is to do, and which dangers the user has accepted.
type Change struct {
	Parts
	Prune, Migrate, AllowDowngrade, AllowDowntime bool
	// Remove and Replace name one member.
	Remove, Replace string

	recovering bool
}

func (c Change) transition() rules.Transition {
	t := rules.Transition{Replaced: c.Replace, Asked: []string{}}
	for consent, given := range map[string]bool{
		"prune": c.Prune || c.isTargeted(), "migrate": c.Migrate, "downgrade": c.AllowDowngrade, "restore": c.recovering,
	} {
		if given {
			t.Asked = append(t.Asked, consent)
		}
	}
	return t
}

func (c Change) isTargeted() bool { return c.Remove != "" || c.Replace != "" }

// tolerance lets repairs go on with hosts down, since that is what they are for.
func (c Change) tolerance() tolerance {
	if c.isTargeted() || c.recovering {
		return allowDown
	}
	return needAll
}

// Apply makes the hosts match the inventory. It reports whether kubeadm has run on any.
func (s *Session) Apply(ctx context.Context, change Change) (grown bool, err error) {
	if change.Prune && s.Limit != nil {
		return false, fmt.Errorf("--prune removes members that are on no host of the inventory, so %w; `etcdspray member remove` takes out one", ErrLimited)
	}
	a := &application{Session: s, change: change}
	err = s.converge(ctx, a.plan, a.leftover)
	return a.grown, err
}

// application is the rounds of one apply, and what they have set out to do.
type application struct {
	*Session
	change Change
	grown  bool
	joined []string
	// skippedWorkers tells that the last plan had to leave the workers to the next run.
	skippedWorkers bool
}

func (a *application) plan(ctx context.Context, _ bool) (Proposal, error) {
	v, workers, err := a.observeForApply(ctx, a.change)
	if err != nil {
		return Proposal{}, err
	}
	a.skippedWorkers = v.unseen != nil
	return a.withDowntime(a.change.AllowDowntime, func(allowed bool) (Proposal, error) {
		change := a.change
		change.AllowDowntime = allowed
		return a.planFrom(v, workers, change)
	})
}

// leftover plans again. A command for one member would only do its work anew, so its result is checked, and the rest is planned.
func (a *application) leftover(ctx context.Context, _ bool) (Proposal, error) {
	v, workers, err := a.observeForApply(ctx, a.change)
	if err != nil {
		return Proposal{}, err
	}
	if a.skippedWorkers {
		workers = nil
	}
	change := a.change
	if err := v.etcd.CheckVoters(v.want, a.joined); err != nil {
		return Proposal{}, err
	}
	if change.Remove != "" {
		err = v.etcd.CheckRemoved(v.want, change.Remove)
	}
	if change.isTargeted() {
		change = Change{recovering: true}
	}
	proposal, planErr := a.planFrom(v, workers, change)
	return proposal, cmp.Or(err, planErr)
}

// planFrom is the whole deployment, top to bottom.
func (a *application) planFrom(v *view, workers []*host.Host, change Change) (Proposal, error) {
	if err := a.validate(v, change.transition()); err != nil {
		return Proposal{}, err
	}
	p := a.newPlanning(v, change)
	var err error
	if p.newcomers, err = p.controlPlane.Newcomers(change.ControlPlane, workers); err != nil {
		return Proposal{}, err
	}
	result, err := v.etcd.Plan(v.want, p.options)
	if err != nil || result.Then != "" {
		return p.propose(result, err)
	}
	if err := p.prepareNewcomers(&result.Plan); err != nil {
		return Proposal{}, err
	}
	growth, err := p.controlPlane.Grow(p.newcomers, result.Storage)
	result.Plan = append(result.Plan, growth...)
	result.Plan.Add(p.idleKubelets(result)...)
	a.grown, a.joined = a.grown || len(p.newcomers) > 0, append(a.joined, result.Joined...)
	result.Warnings = append(result.Warnings, v.unseen...)
	if change.ControlPlane || change.Nodes {
		result.Warnings = append(result.Warnings, a.unappliedSettings(v)...)
	}
	if len(result.Plan) == 0 {
		result.Faults = append(result.Faults, p.controlPlane.Faults()...)
	}
	proposal, err := p.propose(result, err)
	// Validation has warned of these.
	if unlisted := v.etcd.Match(v.want); unlisted != nil && !change.Prune && !change.isTargeted() {
		proposal.LeftOut = append(proposal.LeftOut, "the inventory does not list the members "+strings.Join(unlisted, ", ")+"; --prune removes them")
	}
	return proposal, err
}

func (s *Session) observeForApply(ctx context.Context, change Change) (v *view, workers []*host.Host, err error) {
	t := s.tolerance(change.tolerance())
	var holders []string
	if !change.isTargeted() {
		holders = s.certificateHolders()
	}
	if v, err = s.observe(ctx, t, holders...); err != nil {
		return nil, nil, err
	}
	if change.Prune || change.isTargeted() {
		if v, err = s.withFormerMembers(ctx, v); err != nil {
			return nil, nil, err
		}
	}
	if !change.Nodes {
		return v, nil, nil
	}
	return s.withWorkers(ctx, v, t, change.ControlPlane)
}

// planning ties the planners of one round together.
type planning struct {
	*Session
	view         *view
	controlPlane *controlplane.Planner
	options      etcd.Options
	// newcomers are the hosts that kubeadm is to run on, and prepared those whose kubelet has been planned.
	newcomers, prepared []*host.Host
}

func (s *Session) newPlanning(v *view, change Change) *planning {
	p := &planning{Session: s, view: v, controlPlane: v.controlPlane.NewPlanner(v.want)}
	p.options = etcd.Options{
		Store: s.Store, Clients: p.controlPlane, Kubelet: p.kubeletForEtcd, Stamp: s.stamp,
		Frozen: !change.Etcd, Prune: change.Prune, Remove: change.Remove, Replace: change.Replace,
		AllowDowntime: change.AllowDowntime, Recovering: change.recovering,
		StaleKubelet: func(h *host.Host) *tasks.Task { return node.UpdateStandalone(h, v.want.Hosts[h.Name]) },
	}
	return p
}

func (p *planning) propose(result etcd.Result, err error) (Proposal, error) {
	result.Warnings = append(result.Warnings, p.controlPlane.Warnings()...)
	return p.Session.propose(p.view, result, err)
}

func (p *planning) kubeletForEtcd(h *host.Host) ([]tasks.Task, error) {
	if node.RunsPods(h) {
		return nil, nil
	}
	return p.prepare(h, node.Needs{StaticPods: true, Kubernetes: slices.Contains(p.newcomers, h)})
}

func (p *planning) prepare(h *host.Host, needs node.Needs) ([]tasks.Task, error) {
	if slices.Contains(p.prepared, h) {
		return nil, nil
	}
	p.prepared = append(p.prepared, h)
	return node.Prepare(h, p.view.want.Hosts[h.Name], needs, p.Store)
}

// prepareNewcomers goes before etcd's plan, so that a missing image stops the run before anything is stopped.
func (p *planning) prepareNewcomers(plan *tasks.Plan) error {
	var all []tasks.Task
	var errs []error
	for _, h := range p.newcomers {
		prepared, err := p.prepare(h, node.Needs{Kubernetes: true})
		all, errs = append(all, prepared...), append(errs, err)
	}
	var first tasks.Plan
	first.Add(all...)
	*plan = append(first, *plan...)
	return errors.Join(errs...)
}

// idleKubelets stops the kubelets that ran for a static pod which is gone.
func (p *planning) idleKubelets(result etcd.Result) []tasks.Task {
	var all []tasks.Task
	for _, h := range p.hosts {
		if h.Usable() && node.IsStandalone(h) && !slices.Contains(p.prepared, h) && slices.Contains(result.Vacated, h.Name) {
			all = append(all, node.StopStandalone(h))
		}
	}
	return all
}
