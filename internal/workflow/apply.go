package workflow

import (
	"cmp"
	"context"
	"fmt"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/addons"
)

// Parts are the things that --tags can choose from.
type Parts struct {
	Etcd, ControlPlane, Nodes bool
	// Client is the copy of the kubeconfig on the controller.
	Client bool
	Addons addons.Parts
}

// AllParts is what a run without tags does.
func AllParts() Parts {
	return Parts{true, true, true, true, addons.Parts{Network: true, DNS: true, Labels: true, Taints: true}}
}

// Change says what a run is to do, and which dangers the user has accepted.
type Change struct {
	Parts
	Prune, PruneNodes, Migrate, AllowDowngrade, AllowDowntime bool
	// SkipsPreflight and SkipsPackages stand for the tags that only --skip-tags takes.
	SkipsPreflight, SkipsPackages bool
	// Remove and Replace name one member.
	Remove, Replace string
}

func (c Change) isTargeted() bool { return c.Remove != "" || c.Replace != "" }

// Apply makes the hosts match the inventory. If kubeadm has run on any, it says what the user may do next.
func (s *Session) Apply(ctx context.Context, change Change) (next []string, err error) {
	if change.Prune && s.Limit != nil {
		return nil, fmt.Errorf("--prune removes members that are on no host of the inventory, so %w; "+
			"`etcdspray member remove` takes out one", ErrLimited)
	}
	if change.PruneNodes && s.Limit != nil {
		return nil, fmt.Errorf("--prune-nodes removes nodes that are on no host of the inventory, so %w; "+
			"`etcdspray node remove` takes out one", ErrLimited)
	}
	a := &application{Session: s, request: request{Change: change}}
	err = s.converge(ctx, a.next, a.leftover)
	return a.advice, err
}

// application is the rounds of one apply, and what they have set out to do.
type application struct {
	*Session
	request    request
	advice     []string
	newMembers []string
	// skippedWorkers tells that the last plan had to leave the workers to the next run.
	skippedWorkers bool
}

func (a *application) next(ctx context.Context, _ bool) (Proposal, error) {
	v, req, err := a.observeForApply(ctx, a.request)
	if err != nil {
		return Proposal{}, err
	}
	proposal, err := a.plan(v, req, applyStages)
	if err == nil {
		err = a.checkWaysToNewHosts(ctx, v, proposal.checked)
	}
	if req.PruneNodes {
		proposal, err = a.withPruning(ctx, v, proposal, err)
	}
	a.skippedWorkers = v.unseen != nil
	a.advice = spec.Unique(a.advice, proposal.advice)
	a.newMembers = append(a.newMembers, proposal.newMembers...)
	return proposal, err
}

// leftover plans again. A command for one member would only do its work anew, so its result is checked, and the rest is planned.
func (a *application) leftover(ctx context.Context, _ bool) (Proposal, error) {
	v, req, err := a.observeForApply(ctx, a.request)
	if err != nil {
		return Proposal{}, err
	}
	if err := v.etcd.CheckVoters(v.want, a.newMembers); err != nil {
		return Proposal{}, err
	}
	if req.Remove != "" {
		err = v.etcd.CheckRemoved(v.want, req.Remove)
	}
	if req.isTargeted() {
		req = request{recovering: true}
	}
	if a.skippedWorkers {
		req.workers = nil
	}
	proposal, planErr := a.plan(v, req, applyStages)
	return proposal, cmp.Or(err, planErr)
}

// observeForApply also completes the request with the workers that are to join.
func (s *Session) observeForApply(ctx context.Context, req request) (*view, request, error) {
	t := s.strictly()
	// Repairs go on with hosts down, since that is what they are for.
	if req.isTargeted() || req.recovering {
		t = allowDown
	}
	var more []string
	if !req.isTargeted() {
		more = s.workersWithCertificates()
	}
	v, err := s.observe(ctx, t, more...)
	if err == nil && (req.Prune || req.isTargeted()) {
		v, err = s.withFormerMembers(ctx, v)
	}
	if err == nil && req.Nodes {
		req.workers, err = s.observeWorkers(ctx, v, t, req.ControlPlane)
	}
	if err == nil && !req.isTargeted() {
		err = s.observeKubernetes(ctx, v, req.Parts)
	}
	if err == nil {
		err = s.observeNewHosts(ctx, v, req)
	}
	return v, req, err
}
