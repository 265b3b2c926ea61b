package workflow

import (
	"context"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/tasks/etcd"
)

// planCertificates is a round of a command that changes nothing but certificates, and what they call for.
func (s *Session) planCertificates(ctx context.Context, t tolerance, req request, stages []stage) (Proposal, error) {
	v, err := s.observe(ctx, t, s.workersWithCertificates()...)
	if err != nil {
		return Proposal{}, err
	}
	req.Etcd, req.certificatesOnly = true, true
	return s.plan(v, req, stages)
}

// RenewCertificates reissues every leaf. If they had expired, it goes on to bring the cluster back.
func (s *Session) RenewCertificates(ctx context.Context) error {
	return s.converge(ctx, s.planRenewal, s.planRenewal)
}

func (s *Session) planRenewal(ctx context.Context, first bool) (Proposal, error) {
	return s.planCertificates(ctx, allowDown, request{renew: first}, renewStages)
}

// RotateCA replaces the CA, phase by phase.
func (s *Session) RotateCA(ctx context.Context, allowDowntime bool) error {
	if s.Limit != nil {
		return fmt.Errorf("a host that is left out of a rotation would be locked out, so %w", ErrLimited)
	}
	next := func(ctx context.Context, first bool) (Proposal, error) {
		proposal, err := s.planCertificates(ctx, needAll, request{Change: Change{AllowDowntime: allowDowntime}}, rotateStages)
		proposal.Announced = !first
		return proposal, err
	}
	return s.converge(ctx, next, s.planRenewal)
}

// Certificates lists every copy of a certificate on every reachable host.
func (s *Session) Certificates(ctx context.Context) ([]etcd.Certificate, error) {
	v, err := s.observe(ctx, allowDown, s.workersWithCertificates()...)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(v.certificates(), func(c etcd.Certificate) bool { return !s.inScope(c.Host) }), nil
}

func (v *view) certificates() []etcd.Certificate {
	return v.etcd.ListCertificates(v.want, v.controlPlane.EtcdClients(v.want))
}
