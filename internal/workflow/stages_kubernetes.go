package workflow

import (
	"errors"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/node"
)

func findNewNodes(r *round) error {
	hosts, remarks, err := controlplane.Newcomers(r.want, r.controlPlane, r.ControlPlane, r.workers)
	r.newNodes = hosts
	r.Merge(remarks)
	return err
}

func (r *round) getsMember(h *host.Host) bool {
	return r.Etcd && h.Usable() && r.want.Main().Member(h.Name) != nil && r.etcd.IsNewOn(h.Name)
}

func (r *round) needsOn(h *host.Host) node.Needs {
	return node.Needs{StaticPods: slices.Contains(r.needKubelet, h), Kubernetes: slices.Contains(r.newNodes, h)}
}

// prepareSystems leaves another tool's hosts alone, unless this run puts something on them.
func prepareSystems(r *round) error {
	var all []tasks.Task
	for _, h := range r.hosts {
		request := node.SystemRequest{
			Needs: r.needsOn(h), GetsMember: r.getsMember(h),
			IsSet: r.source.IsSet, InstallsPackages: !r.SkipsPackages, IsOffline: r.Store.Bundle != nil,
		}
		isNew := request.Kubernetes || request.GetsMember || request.StaticPods && !h.RunsPods()
		isAsked := r.Nodes && !r.controlPlane.IsForeign() && !r.recovering
		if want := r.want.Hosts[h.Name]; h.Usable() && want != nil && (isNew || isAsked) {
			planned, remarks := node.PlanSystem(h, want, request)
			all = append(all, planned...)
			r.Merge(remarks)
		}
	}
	r.Plan.Add(all...)
	return nil
}

// prepareNodes comes before etcd's tasks, so that a missing image stops the run before anything is stopped.
func prepareNodes(r *round) error {
	var all []tasks.Task
	var errs []error
	for _, h := range r.hosts {
		if needs := r.needsOn(h); needs.StaticPods || needs.Kubernetes && r.Then == "" {
			prepared, err := node.Prepare(h, r.want.Hosts[h.Name], needs, r.Store)
			all = append(all, prepared...)
			errs = append(errs, err)
			r.Merge(tasks.Remarks{Warnings: node.Warnings(h, r.want.Hosts[h.Name])})
		}
	}
	r.Plan.Add(all...)
	return errors.Join(errs...)
}

func rewireAPIServers(r *round) error {
	if r.etcdChange.Storage == nil {
		return nil
	}
	return r.rewire(*r.etcdChange.Storage)
}

func (r *round) rewire(storage spec.Storage) error {
	result, next, err := controlplane.PlanRewire(r.want, r.controlPlane, storage)
	r.Add(result)
	r.controlPlane = next
	return err
}

// awaitAPIAfterDowntime is for the later stages, which count on the API that was observed.
func awaitAPIAfterDowntime(r *round) error {
	restartsEtcd := slices.ContainsFunc(r.etcdChange.Grow.Tasks(), func(t tasks.Task) bool { return t.Disruptive })
	if api := r.controlPlane.API(); api != nil && r.AllowDowntime && restartsEtcd {
		r.Plan.Add(r.controlPlane.AwaitAPI(api.Host))
		r.stepsToWait = len(r.Plan)
	}
	return nil
}

// dropFinalWait leaves it to the check of the result to wait for the API, if no task needs it.
func dropFinalWait(r *round) error {
	if r.stepsToWait > 0 && r.stepsToWait == len(r.Plan) {
		r.Plan = r.Plan[:r.stepsToWait-1]
	}
	return nil
}

// awaitAPIForNewNodes ends the round, since only the API can tell what a join has to wait for, before and after.
func awaitAPIForNewNodes(r *round) error {
	if len(r.newNodes) == 0 || r.nodesErr == nil {
		return nil
	}
	r.Plan.Add(r.controlPlane.AwaitAPI(r.newNodes[0]))
	r.Then = "the new control planes join, once an API server is ready"
	return errRoundEnds
}

// emptyNewNodes lists the hosts that join a running cluster with nothing of Kubernetes on them, as after a reset or a new system.
func (r *round) emptyNewNodes() []string {
	var names []string
	for _, h := range r.newNodes {
		if r.controlPlane.Exists() && !h.HasJoined() {
			names = append(names, h.Name)
		}
	}
	return names
}

func awaitOldKubelets(r *round) error {
	var waits []tasks.Task
	for _, name := range r.emptyNewNodes() {
		if old := r.nodeOf(name); old.Reports() {
			waits = append(waits, node.AwaitSilence(r.controlPlane.API(), name, old))
		}
	}
	r.Plan.Add(waits...)
	return nil
}

func joinNewNodes(r *round) error {
	plan, err := controlplane.PlanJoin(r.want, r.controlPlane, r.newNodes, *r.etcdChange.Storage)
	r.Plan.Append(plan)
	return err
}

// stopIdleKubelets ends those that ran for a static pod which is gone.
func stopIdleKubelets(r *round) error {
	var all []tasks.Task
	for _, h := range r.hosts {
		isNeeded := slices.Contains(r.newNodes, h) || slices.Contains(r.needKubelet, h)
		if h.Usable() && h.HasStandaloneKubelet() && !isNeeded && slices.Contains(r.etcdChange.Vacated, h.Name) {
			all = append(all, node.StopStandalone(h))
		}
	}
	r.Plan.Add(all...)
	return nil
}

// reportKubernetes says what could not be seen, what differs and stays so, and what is wrong that no task fixes.
func reportKubernetes(r *round) error {
	r.Merge(tasks.Remarks{Warnings: r.unseen})
	r.Merge(tasks.Remarks{Warnings: r.describeUnapplied()})
	if len(r.Plan) == 0 {
		r.Merge(tasks.Remarks{Faults: slices.Concat(r.controlPlane.Faults(), r.balancerChange.Faults)})
		if errors.Is(r.nodesErr, kubeapi.ErrUnavailable) {
			r.Faults = append(r.Faults, r.nodesErr.Error())
		}
	}
	return nil
}

func reportUnlistedNodes(r *round) error {
	if !r.Nodes || r.Limit != nil || r.PruneNodes || r.controlPlane.IsForeign() {
		return nil
	}
	if unlisted := r.unlistedNodes(); unlisted != nil {
		r.Notef("the inventory does not list the nodes %s; --prune-nodes removes them", strings.Join(unlisted, ", "))
	}
	return nil
}

func renewKubernetes(r *round) error {
	if !r.renewKubernetes {
		return nil
	}
	plan, err := controlplane.PlanRenewal(r.want, r.controlPlane, r.hosts, r.AllowDowntime)
	r.Plan.Append(plan)
	return err
}

func (v *view) lacksKubernetes() bool { return v.want.Kubernetes != nil && !v.controlPlane.Exists() }

func restoreKubernetesKeys(r *round) error {
	if r.restore.FromMember != "" || !r.lacksKubernetes() {
		return nil
	}
	if r.keys.Kubernetes == nil {
		r.Warn("no control plane is left, and the backup has no keys: " +
			"a new one gets a new CA, so nodes must join anew and old tokens stop working")
	}
	r.Plan.Add(r.controlPlane.RestoreKeys(r.want, r.keys.Kubernetes)...)
	return nil
}

func stopAPIServers(r *round) error {
	plan, next := controlplane.PlanStop(r.controlPlane)
	r.Plan.Append(plan)
	r.controlPlane = next
	return nil
}

// stopOwnAPIServers goes first in a reset: without its clients, etcd stops at once.
func stopOwnAPIServers(r *round) error {
	if r.controlPlane.IsForeign() {
		r.Notef("another tool built the control plane, so it stays, and its API servers lose their storage")
		return nil
	}
	return stopAPIServers(r)
}

func resetNodes(r *round) error {
	if r.controlPlane.IsForeign() {
		return nil
	}
	var all []tasks.Task
	for _, h := range r.hosts {
		switch leave := controlplane.Reset(h, r.want.Hosts[h.Name], r.stamp); {
		case !h.Usable():
		case leave != nil:
			all = append(all, leave...)
		case h.HasStandaloneKubelet():
			all = append(all, node.StopStandalone(h))
		}
	}
	r.Plan.AddOutage(all...)
	return nil
}
