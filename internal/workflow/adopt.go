package workflow

import (
	"context"
	"slices"

	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// Adopt takes over a cluster that Kubespray or kubeadm has built. It writes marks, and restarts nothing.
func (s *Session) Adopt(ctx context.Context) error {
	s.adopts = true
	next := func(ctx context.Context, _ bool) (Proposal, error) {
		v, _, err := s.observeCluster(ctx, s.strictly(), AllParts())
		if err == nil {
			err = v.addonsErr
		}
		if err != nil {
			return Proposal{}, err
		}
		return s.plan(v, request{Change: Change{Parts: AllParts()}}, adoptStages)
	}
	return s.converge(ctx, next, next)
}

// adoptCluster marks the control planes last, since it is by them that a cluster counts as ours.
func adoptCluster(r *round) error {
	r.Plan.Append(node.PlanAdoption(r.want, r.joinedNodes()))
	differences := r.settings.differences
	if api := r.controlPlane.API(); r.addons != nil && api.Host.InScope {
		result := addons.PlanAdoption(r.want.Kubernetes, r.addons, api, r.source.IsSet)
		r.Add(result.Result)
		differences = slices.Concat(differences, result.Differences)
	}
	result, err := controlplane.PlanAdoption(r.controlPlane, r.balancers.KubesprayPort(r.want, r.kubeProxy.Endpoint()))
	if r.Add(result); len(r.Plan) == 0 {
		return err
	}
	for _, d := range r.group(differences) {
		switch {
		case d.remedy != "":
			r.Notef("%s, and cannot change, so apply will refuse the inventory; %s", d, d.remedy)
		case d.IsProblem():
			r.Notef("%s, so `%s` will change it", d, d.Fix)
		default:
			r.Notef("%s, and stays so, since %s", d, d.why)
		}
	}
	r.Notef("a setting of which the inventory says nothing stays as it is, while a node that joins gets etcdspray's defaults")
	return err
}
