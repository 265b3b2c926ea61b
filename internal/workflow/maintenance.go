package workflow

import (
	"context"
)

// Reset stops etcd, takes down a control plane that etcdspray built, and moves what they had aside.
func (s *Session) Reset(ctx context.Context) error {
	next := func(ctx context.Context, _ bool) (Proposal, error) {
		v, err := s.observe(ctx, s.strictly(), s.workersWithCertificates()...)
		if err == nil && !v.controlPlane.IsForeign() && len(s.workersInScope()) > 0 {
			v, err = s.observe(ctx, s.strictly(), s.workersInScope()...)
		}
		if err != nil {
			return Proposal{}, err
		}
		return s.plan(v, request{}, resetStages)
	}
	return s.converge(ctx, next, next)
}

// Defrag gives the databases' free pages back to the disks.
func (s *Session) Defrag(ctx context.Context, allowDowntime bool) error {
	next := func(ctx context.Context, _ bool) (Proposal, error) {
		v, err := s.observe(ctx, allowDown)
		if err != nil {
			return Proposal{}, err
		}
		return s.plan(v, request{Change: Change{AllowDowntime: allowDowntime}}, defragStages)
	}
	leftover := func(ctx context.Context, _ bool) (Proposal, error) {
		v, err := s.observe(ctx, allowDown)
		if err != nil {
			return Proposal{}, err
		}
		return Proposal{}, v.etcd.CheckDefragmented(v.want)
	}
	return s.converge(ctx, next, leftover)
}
