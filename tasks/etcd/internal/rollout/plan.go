// Package rollout makes etcd match the inventory. It has the solver order the steps for each cluster, and turns them into tasks.
package rollout

import (
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/prepare"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Request says what a run is to do, and which dangers the user has accepted.
type Request struct {
	Store   *artifact.Store
	Clients spec.EtcdClients
	// Stamp goes into the names of what is moved aside.
	Stamp string
	// ClientsOnly leaves the members as they are.
	ClientsOnly bool
	// Prune removes the members that the inventory does not ask for.
	Prune bool
	// Remove and Replace name a member or its host. With either, no other member is changed.
	Remove, Replace string
	// Reinstalled lists the hosts that join a running Kubernetes. A member that has gone with all else on such a host is replaced.
	Reinstalled   []string
	AllowDowntime bool
	// CertificatesOnly passes over every difference but those that certificates cause.
	CertificatesOnly bool
	// Renew reissues every certificate.
	Renew bool
	// Recovering lets a broken events cluster pass with a warning.
	Recovering bool
}

// Change is etcd's part of a run. Its plans run in the order of the fields, and the API servers are rewired between them.
type Change struct {
	tasks.Remarks
	// NeedKubelet lists the hosts that must be able to run a static pod before anything else.
	NeedKubelet []*host.Host
	// Prepare puts certificates, programs and images on the hosts.
	Prepare tasks.Plan
	// Interim holds the parts that take a URL away, so that the API servers cannot wait for the end.
	Interim []Phase
	// Grow adds and restarts members.
	Grow tasks.Plan
	// Storage is what to wire the API servers to after Grow. It is nil if the change ends before that is known.
	Storage *spec.Storage
	// Shrink removes members, and brings the files of the others up to date.
	Shrink tasks.Plan
	// Vacated lists the hosts whose static pods are gone after Shrink.
	Vacated []string
	// Finish forgets the hosts that have left. Whatever else is to be done on them comes before it.
	Finish tasks.Plan

	// Joined lists the hosts whose members the change adds.
	Joined []string
}

// Phase is a plan after which the API servers are rewired.
type Phase struct {
	Plan    tasks.Plan
	Storage spec.Storage
}

// planner gathers one Change for both clusters.
type planner struct {
	Request
	want     *spec.Cluster
	observed *state.Etcd
	prepare  *prepare.Planner
	// removals are those that an earlier run left unfinished.
	removals map[string]string

	change Change
	// plan holds the steps since the last rewiring, and storage the voters at this point.
	plan    tasks.Plan
	storage spec.Storage
}

func newPlanner(want *spec.Cluster, observed *state.Etcd, request Request) *planner {
	p := &planner{
		Request: request, want: want, observed: observed, removals: observed.UnfinishedRemovals(),
		prepare: prepare.New(want, observed, request.Clients, request.Store),
	}
	p.prepare.Renew = request.Renew
	p.storage.EventsUnknown = observed.EventsAreElsewhere(want)
	return p
}

// Plan works out how to make etcd and its certificates match the inventory.
func Plan(want *spec.Cluster, observed *state.Etcd, request Request) (Change, error) {
	p := newPlanner(want, observed, request)
	if err := p.checkHosts(); err != nil {
		return Change{}, err
	}
	if err := p.prepare.SettleCA(); err != nil {
		return Change{}, err
	}
	rollouts, err := p.solve()
	if err != nil {
		return Change{}, err
	}
	members := rollouts[0].finalMembers()
	p.prepare.Labels(members)
	newCertificates, err := p.prepare.Certificates(members)
	if err == nil && p.prepare.Then == "" {
		err = p.planRollouts(rollouts, newCertificates)
	}
	if err != nil {
		return Change{}, err
	}
	p.change.Merge(p.prepare.Remarks)
	p.change.NeedKubelet = p.prepare.NeedKubelet
	p.change.Prepare = p.prepare.Plan()
	return p.change, nil
}

// solve finds the steps of each cluster, the main one first.
func (p *planner) solve() ([]*rollout, error) {
	target, err := p.findTarget()
	if err != nil {
		return nil, err
	}
	p.prepare.Discards[target.host] = true
	var rollouts []*rollout
	for i, wanted := range p.want.Etcd {
		r := p.newRollout(wanted)
		switch err := r.solve(target); {
		case err == nil:
			rollouts = append(rollouts, r)
		case i == 0:
			return nil, err
		case p.Recovering || target.isSet():
			p.storage.EventsUnknown = true
			p.change.Warnf("%s is left as it is: %v", wanted.Name, err)
		default:
			return nil, fmt.Errorf("%s: %w", wanted.Name, err)
		}
	}
	return rollouts, nil
}

// planRollouts does all that adds or changes members, so that one rewiring serves both clusters, and then lets members go.
func (p *planner) planRollouts(rollouts []*rollout, newCertificates bool) error {
	main := rollouts[0]
	for _, r := range rollouts {
		r.setEndpoints(r.initialVoters)
	}
	// The events cluster must not lose its binary while it still runs it.
	if main.givesUpSharedBinary() {
		slices.Reverse(rollouts)
	}
	for _, r := range rollouts {
		if err := r.planGrowth(newCertificates); err != nil {
			return err
		}
	}
	p.change.Grow = p.takePlan()
	if p.change.Then != "" {
		return nil
	}
	p.change.Storage = new(p.storage)

	var tidying []tasks.Task
	for _, r := range rollouts {
		if err := r.planShrinking(); err != nil {
			return err
		}
		more, err := r.tidy()
		if err != nil {
			return err
		}
		tidying = append(tidying, more...)
	}
	main.planRemovalMarkers()
	p.planDisabledEvents()
	p.plan.Add(tidying...)
	p.change.Shrink = p.takePlan()
	return nil
}

func (p *planner) takePlan() tasks.Plan {
	plan := p.plan
	p.plan = nil
	return plan
}

func (p *planner) planDisabledEvents() {
	events := p.observed.Events()
	if len(p.want.Etcd) > 1 || !events.Exists() || p.ClientsOnly {
		return
	}
	if !p.Prune || !p.Clients.AllUsable {
		p.change.Warnf("etcd_events_cluster_enabled is off, and the events cluster stays; `apply --prune` removes it")
		return
	}
	var wipes instance.Shutdown
	for _, s := range events.Instances {
		if s.Host.Usable() && (s.HasData || s.Defined != nil) {
			wipes.Add(s, s.WipeTask(p.Stamp))
		}
	}
	p.plan.Append(wipes.Plan())
}
