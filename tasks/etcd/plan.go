package etcd

import (
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/certs"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/maintenance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/prepare"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/recovery"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/rollout"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/solver"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Every function here is pure: it changes neither the hosts nor its arguments.

type (
	// Request says what a run is to do, and which dangers the user has accepted.
	Request = rollout.Request
	// Change is etcd's part of a run. The API servers are rewired between its plans.
	Change = rollout.Change
	// Recovery is etcd's part of a restore. The API servers are stopped between its plans.
	Recovery = recovery.Recovery
	// Backup is a verified snapshot of one cluster.
	Backup = recovery.Backup
	// Drill is a restore on trial, beside the live cluster.
	Drill = recovery.Drill
	// DrillResult is what a drill has shown.
	DrillResult = recovery.DrillResult
	// Survivor is the member whose data a cluster is rebuilt from.
	Survivor = recovery.Survivor
)

// ErrDowntime is in the error of a plan that needs AllowDowntime.
var ErrDowntime = solver.ErrDowntime

// PlanApply works out how to make etcd and its certificates match the inventory.
func PlanApply(want *spec.Cluster, observed *State, request Request) (Change, error) {
	want, matched := state.Match(want, observed.etcd)
	return rollout.Plan(want, matched, request)
}

// PlanRotation plans the next phase of replacing the CA.
func PlanRotation(want *spec.Cluster, observed *State, request Request) (Change, error) {
	want, matched := state.Match(want, observed.etcd)
	files := certs.Request{Want: want, Observed: matched, Trust: matched.Trust, Clients: request.Clients}
	phase, err := certs.PlanRotation(files, request.AllowDowntime)
	if err != nil || !phase.AwaitsRestarts {
		return Change{Prepare: phase.Plan, Remarks: phase.Remarks}, err
	}
	change, err := rollout.Plan(want, matched, request)
	change.Then = "the rotation goes on, and may restart every member and API server once more"
	return change, err
}

// PlanRestore restores a backup on every reachable member.
func PlanRestore(want *spec.Cluster, observed *State, request Request, b Backup) (Recovery, error) {
	want, matched := state.Match(want, observed.etcd)
	return recovery.FromBackup(want, matched, forRecovery(request), b)
}

// PlanRecovery makes a one-member cluster of a survivor's data. It tells who is ahead from what ReadWALs has found.
func PlanRecovery(want *spec.Cluster, observed *State, request Request, survivor Survivor) (Recovery, error) {
	want, matched := state.Match(want, observed.etcd)
	return recovery.FromSurvivor(want, matched, forRecovery(request), survivor)
}

func forRecovery(r Request) recovery.Request {
	return recovery.Request{Store: r.Store, Clients: r.Clients, Stamp: r.Stamp}
}

// PlanDrill restores a backup on one host, where nothing can reach it, and deletes it again. The task fills result in.
func PlanDrill(want *spec.Cluster, observed *State, d Drill, result *DrillResult) (tasks.Task, error) {
	want, matched := state.Match(want, observed.etcd)
	return recovery.PlanDrill(want, matched, d, result)
}

// PlanSnapshot saves one of the main cluster on a member's host.
func PlanSnapshot(want *spec.Cluster, observed *State, request Request) (tasks.Plan, error) {
	want, matched := state.Match(want, observed.etcd)
	return rollout.PlanSnapshot(want, matched, request)
}

// PlanRemoveClient takes the certificates out of use on a node that leaves, and has no member.
func PlanRemoveClient(want *spec.Cluster, h *host.Host, stamp string) []tasks.Task {
	paths := certs.Paths(h, want.Hosts[h.Name])
	if len(paths) == 0 || want.Main().Member(h.Name) != nil {
		return nil
	}
	return []tasks.Task{certs.MoveAsideTask(h, stamp, paths, nil)}
}

// PlanDefrag gives the databases' free pages back, member by member and the leader last.
func PlanDefrag(want *spec.Cluster, observed *State, request Request) (tasks.Result, error) {
	_, matched := state.Match(want, observed.etcd)
	var all tasks.Result
	for _, wanted := range want.Etcd {
		result, err := maintenance.PlanDefrag(matched.Cluster(wanted.Service), request.AllowDowntime)
		if err != nil {
			return tasks.Result{}, fmt.Errorf("%s: %w", wanted.Name, err)
		}
		all.Add(result)
	}
	return all, nil
}

// PlanReset stops every member, and moves its data and certificates aside.
func PlanReset(want *spec.Cluster, observed *State, request Request) (tasks.Plan, error) {
	want, matched := state.Match(want, observed.etcd)
	return maintenance.PlanReset(want, matched, request.Stamp)
}

// Files lists the text files that a member of a new cluster gets.
func Files(etcd *spec.Etcd, m *spec.Member) []host.File {
	members := etcd.InitialMembers()
	if m.Bootstrap {
		members = slices.DeleteFunc(slices.Clone(etcd.Members), func(m *spec.Member) bool { return !m.Bootstrap })
	}
	empty := &instance.State{Host: &host.Host{Name: m.Host.Name, Paths: m.Host.Paths}, Service: m.Service}
	files := empty.Runtime(m.Host.Type).Files(m, spec.NewCluster(members))
	if m.Service == spec.MainService {
		files = append(files, prepare.EtcdctlWrapper(m))
	}
	return append(files, instance.ScheduleFiles(m)...)
}
