package workflow

import (
	"cmp"
	"context"
	"errors"

	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

// Proposal is a plan that has not run yet.
type Proposal struct {
	Plan tasks.Plan
	// Then says what is left to do after the plan, which can be planned only once it has run.
	Then string
	// Live tells that there is a cluster to disturb.
	Live bool
}

// round observes and plans once. first is false when an earlier plan has run.
type round func(ctx context.Context, first bool) (Proposal, error)

// maxRounds is twice what a rotation of the CA takes.
const maxRounds = 16

// converge runs plans until one leaves nothing for later. Without a Holder, it only shows the first.
func (s *Session) converge(ctx context.Context, next round) error {
	for i := range maxRounds {
		proposal, err := next(ctx, i == 0)
		if err != nil {
			// Once the run has been called off, every host would only repeat why.
			return cmp.Or(context.Cause(ctx), err)
		}
		if err := s.Review(proposal); err != nil || s.Holder == "" {
			return err
		}
		if err := (tasks.Runner{Forks: s.Settings.Forks, Notify: s.Notify}).Run(ctx, proposal.Plan); err != nil || proposal.Then == "" {
			return err
		}
		if len(proposal.Plan) == 0 {
			break
		}
	}
	return errors.New("the cluster does not settle; see `etcdspray status`")
}

// tolerance lets a dry run answer with hosts down, where a real one would stop.
func (s *Session) tolerance(strict tolerance) tolerance {
	if s.Holder == "" {
		return max(strict, allowDown)
	}
	return strict
}

func (s *Session) propose(v *view, result etcd.Result) Proposal {
	for _, warning := range result.Warnings {
		s.Warn(warning)
	}
	result.Plan.Add(result.Last...)
	return Proposal{Plan: result.Plan, Then: result.Then, Live: v.etcd.Exists() || v.controlPlane.Exists()}
}
