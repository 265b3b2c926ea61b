package workflow

import (
	"context"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/etcd"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// Reset stops etcd, takes down a control plane that etcdspray built, and moves what they had aside.
func (s *Session) Reset(ctx context.Context) error {
	plan := func(ctx context.Context, _ bool) (Proposal, error) {
		t := s.tolerance(needAll)
		v, err := s.observe(ctx, t, s.certificateHolders()...)
		if err == nil && !v.controlPlane.IsForeign() && len(s.workersInScope()) > 0 {
			v, err = s.observe(ctx, t, s.workersInScope()...)
		}
		if err != nil {
			return Proposal{}, err
		}
		var result etcd.Result
		result.Plan, err = v.etcd.PlanReset(v.want, s.stamp)
		if v.controlPlane.IsForeign() {
			result.Notes = []string{"another tool built the control plane, so it stays, and its API servers lose their storage"}
		} else {
			// Without its clients, etcd stops at once.
			result.Plan = append(v.controlPlane.NewPlanner(v.want).Stop(), result.Plan...)
			result.Plan.AddOutage(s.nodeResets(v)...)
		}
		return s.propose(v, result, err)
	}
	return s.converge(ctx, plan, plan)
}

func (s *Session) nodeResets(v *view) []tasks.Task {
	var all []tasks.Task
	for _, h := range s.hosts {
		leave := controlplane.Reset(h, v.want.Hosts[h.Name], s.stamp)
		switch {
		case !h.Usable():
		case leave != nil:
			all = append(all, leave...)
		case node.IsStandalone(h):
			all = append(all, node.StopStandalone(h))
		}
	}
	return all
}

// Defrag gives the databases' free pages back to the disks.
func (s *Session) Defrag(ctx context.Context, allowDowntime bool) error {
	plan := func(ctx context.Context, _ bool) (Proposal, error) {
		v, err := s.observe(ctx, allowDown)
		if err != nil {
			return Proposal{}, err
		}
		return s.withDowntime(allowDowntime, func(allowed bool) (Proposal, error) {
			result, err := v.etcd.PlanDefrag(v.want, etcd.Options{AllowDowntime: allowed})
			return s.propose(v, result, err)
		})
	}
	return s.converge(ctx, plan, func(ctx context.Context, _ bool) (Proposal, error) {
		v, err := s.observe(ctx, allowDown)
		if err != nil {
			return Proposal{}, err
		}
		return Proposal{}, v.etcd.CheckDefragmented(v.want)
	})
}

// certificatePlanning observes for a command that changes nothing but certificates, and what they call for.
func (s *Session) certificatePlanning(ctx context.Context, t tolerance) (func(allowDowntime bool) *planning, error) {
	v, err := s.observe(ctx, t, s.certificateHolders()...)
	if err == nil {
		err = s.validate(v, Change{}.transition())
	}
	return func(allowDowntime bool) *planning {
		p := s.newPlanning(v, Change{Parts: Parts{Etcd: true}, AllowDowntime: allowDowntime})
		p.options.CertificatesOnly = true
		return p
	}, err
}

// RenewCertificates reissues every leaf. If they had expired, it goes on to bring the cluster back.
func (s *Session) RenewCertificates(ctx context.Context) error {
	return s.converge(ctx, s.planRenewal, s.planRenewal)
}

func (s *Session) planRenewal(ctx context.Context, first bool) (Proposal, error) {
	planning, err := s.certificatePlanning(ctx, allowDown)
	if err != nil {
		return Proposal{}, err
	}
	p := planning(false)
	p.options.Renew = first
	return p.propose(p.view.etcd.Plan(p.view.want, p.options))
}

// RotateCA replaces the CA, phase by phase.
func (s *Session) RotateCA(ctx context.Context, allowDowntime bool) error {
	if s.Limit != nil {
		return fmt.Errorf("a host that is left out of a rotation would be locked out, so %w", ErrLimited)
	}
	return s.converge(ctx, func(ctx context.Context, first bool) (Proposal, error) {
		planning, err := s.certificatePlanning(ctx, needAll)
		if err != nil {
			return Proposal{}, err
		}
		proposal, err := s.withDowntime(allowDowntime, func(allowed bool) (Proposal, error) {
			p := planning(allowed)
			return p.propose(p.view.etcd.PlanRotation(p.view.want, p.options))
		})
		proposal.Announced = !first
		return proposal, err
	}, s.planRenewal)
}

// Certificates lists every copy of a certificate on every host in reach.
func (s *Session) Certificates(ctx context.Context) ([]etcd.Certificate, error) {
	v, err := s.observe(ctx, allowDown, s.certificateHolders()...)
	if err != nil {
		return nil, err
	}
	all := v.etcd.Certificates(v.want, v.controlPlane.NewPlanner(v.want))
	return slices.DeleteFunc(all, func(c etcd.Certificate) bool { return !s.inScope(c.Host) }), nil
}

// Kubeconfig fetches the administrator's kubeconfig.
func (s *Session) Kubeconfig(ctx context.Context) ([]byte, error) {
	v, err := s.observe(ctx, allowDown)
	if err != nil {
		return nil, err
	}
	return v.controlPlane.Kubeconfig()
}

// Resolved is the inventory in the light of the hosts' facts and the running cluster, as apply sees it.
func (s *Session) Resolved(ctx context.Context, hosts ...string) (*resolve.Source, error) {
	v, err := s.observe(ctx, allowDown, hosts...)
	if err != nil {
		return nil, err
	}
	return v.source, nil
}
