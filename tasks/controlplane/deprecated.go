package controlplane

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Nodes lists the names of the nodes that the cluster has.
//
// Deprecated: ask the server that API gives.
func (s *State) Nodes(ctx context.Context) ([]string, error) {
	api := s.readyAPI()
	if api == nil {
		return nil, errors.New("no API server is ready")
	}
	nodes, err := kubeapi.ListNodes(ctx, api)
	return slices.Sorted(maps.Keys(nodes)), err
}

// Planner plans changes to the control plane. Each plan it gives continues from those before.
//
// Deprecated: use Newcomers, PlanJoin, PlanRewire, PlanStop and State.EtcdClients.
type Planner struct {
	state   *State
	want    *spec.Cluster
	remarks tasks.Remarks
}

// NewPlanner starts from the observed state.
//
// Deprecated: see Planner.
func (s *State) NewPlanner(want *spec.Cluster) *Planner { return &Planner{state: s, want: want} }

// Warnings lists what the plans so far have had to leave undone.
func (p *Planner) Warnings() []string { return p.remarks.Warnings }

// InUse reports whether there is, or has been, a control plane.
func (p *Planner) InUse() bool { return p.state.EtcdClients(p.want).InUse }

// AllUsable reports whether this run can change every API server that there may be.
func (p *Planner) AllUsable() bool { return p.state.EtcdClients(p.want).AllUsable }

// Files gives the CA file and the client certificate that a host's API server goes on using.
func (p *Planner) Files(host string) (ca string, pair spec.Pair) {
	files := p.state.EtcdClients(p.want).Files[host]
	return files.CA, files.Client
}

// Newcomers is the function of that name.
func (p *Planner) Newcomers(controlPlane bool, workers []*host.Host) ([]*host.Host, error) {
	hosts, remarks, err := Newcomers(p.want, p.state, controlPlane, workers)
	p.remarks.Merge(remarks)
	return hosts, err
}

// Grow is PlanJoin.
func (p *Planner) Grow(newcomers []*host.Host, storage spec.Storage) (tasks.Plan, error) {
	return PlanJoin(p.want, p.state, newcomers, storage)
}

// Rewire is PlanRewire.
func (p *Planner) Rewire(storage spec.Storage) (tasks.Plan, error) {
	result, next, err := PlanRewire(p.want, p.state, storage)
	if err != nil {
		return nil, err
	}
	p.state = next
	p.remarks.Merge(result.Remarks)
	return result.Plan, nil
}

// Stop is PlanStop.
func (p *Planner) Stop() tasks.Plan {
	plan, next := PlanStop(p.state)
	p.state = next
	return plan
}
