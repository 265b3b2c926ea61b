package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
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

func (c Change) transition() spec.Transition {
	t := spec.Transition{Replaced: c.Replace, Asked: []string{}}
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
	err = s.converge(ctx, func(ctx context.Context, _ bool) (Proposal, error) {
		proposal, newcomers, err := s.planApply(ctx, change)
		grown = len(newcomers) > 0
		return proposal, err
	})
	return grown, err
}

// planApply is the whole deployment, top to bottom.
func (s *Session) planApply(ctx context.Context, change Change) (Proposal, []*host.Host, error) {
	v, workers, err := s.observeForApply(ctx, change)
	if err != nil {
		return Proposal{}, nil, err
	}
	if err := s.validate(v, change.transition()); err != nil {
		return Proposal{}, nil, err
	}
	p := s.newPlanning(v, change)
	if p.newcomers, err = p.controlPlane.Newcomers(change.ControlPlane, workers); err != nil {
		return Proposal{}, nil, err
	}
	result, err := v.etcd.Plan(v.want, p.options)
	if err != nil || result.Then != "" {
		return p.propose(result), nil, err
	}
	if err := p.prepareNewcomers(&result.Plan); err != nil {
		return Proposal{}, nil, err
	}
	growth, err := p.controlPlane.Grow(p.newcomers, result.Storage)
	result.Plan = append(result.Plan, growth...)
	result.Plan.Add(p.idleKubelets(result)...)
	return p.propose(result), p.newcomers, err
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
	absent := s.absentWorkers(ctx, v, change.ControlPlane)
	if slices.ContainsFunc(absent, func(name string) bool { return s.host(name) == nil }) {
		v, err = s.observe(ctx, t, absent...)
	}
	return v, slices.DeleteFunc(s.hostsOf(absent), func(h *host.Host) bool { return !h.Usable() }), err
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
	}
	return p
}

func (p *planning) propose(result etcd.Result) Proposal {
	result.Warnings = append(result.Warnings, p.controlPlane.Warnings()...)
	return p.Session.propose(p.view, result)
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
