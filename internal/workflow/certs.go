package workflow

import (
	"cmp"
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

// Renewal says what a renewal may do.
type Renewal struct {
	// AllowRestart also renews Kubernetes' own certificates.
	AllowRestart, AllowDowntime bool
}

// RenewCertificates reissues every leaf of etcd's. If they had expired, it goes on to bring the cluster back.
func (s *Session) RenewCertificates(ctx context.Context, renewal Renewal) error {
	pending := renewal.AllowRestart
	next := func(ctx context.Context, first bool) (Proposal, error) {
		v, err := s.observe(ctx, allowDown, s.workersWithCertificates()...)
		if err == nil && pending && v.controlPlane.Exists() {
			err = cmp.Or(v.checkOurs(), s.observeMore(ctx, v, allowDown, nil, s.workersInScope()))
		}
		if err != nil {
			return Proposal{}, err
		}
		change := Change{Parts: Parts{Etcd: true}, AllowDowntime: renewal.AllowDowntime}
		proposal, err := s.plan(v, request{Change: change, certificatesOnly: true, renew: first, renewKubernetes: pending}, renewStages)
		if first && !pending && v.controlPlane.Exists() && !v.controlPlane.IsForeign() {
			proposal.Notes = append(proposal.Notes, "Kubernetes' own certificates stay as they are; --allow-restart renews them too")
		}
		pending = pending && proposal.Then != ""
		return proposal, err
	}
	return s.converge(ctx, next, s.planRenewal)
}

// planRenewal finds what is left of a change to etcd's certificates.
func (s *Session) planRenewal(ctx context.Context, _ bool) (Proposal, error) {
	return s.planCertificates(ctx, allowDown, request{}, renewStages)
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
	if err == nil && v.controlPlane.Exists() && !v.controlPlane.IsForeign() {
		err = s.observeMore(ctx, v, allowDown, nil, s.workersInScope())
	}
	if err != nil {
		return nil, err
	}
	for _, h := range s.hosts {
		if !h.Reachable() {
			s.Warn(h.Err.Error())
		}
	}
	all := v.certificates()
	for _, c := range v.controlPlane.Certificates(v.want, s.hosts) {
		all = append(all, etcd.Certificate{
			Host: c.Host, File: c.File, Subject: c.Subject.CommonName, Expires: c.NotAfter, CA: c.IsCA, InUse: true,
			MissingSANs: append([]string{}, c.MissingNames...), OtherCA: c.OtherCA,
		})
	}
	slices.SortStableFunc(all, func(a, b etcd.Certificate) int { return cmp.Compare(a.Host, b.Host) })
	return slices.DeleteFunc(all, func(c etcd.Certificate) bool { return !s.inScope(c.Host) }), nil
}

func (v *view) certificates() []etcd.Certificate {
	return v.etcd.ListCertificates(v.want, v.controlPlane.EtcdClients(v.want))
}
