package recovery

import (
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// planStop halts every reachable member, also those that the new cluster will not have.
func (r *replacement) planStop() {
	var stops instance.Shutdown
	for _, m := range r.usable {
		if s := m.Instance; s.Defined != nil {
			stop := s.Task("stop", "stop "+s.Service.Name, s.DefinedRuntime().Stop)
			stop.Disruptive = true
			stops.Add(s, stop)
		}
	}
	r.replace.Append(stops.Plan())
}

// planSwap puts the restored data in the old data's place. The markers keep apply away until all members agree.
func (r *replacement) planSwap() {
	var marks, swaps, unmarks []tasks.Task
	for _, m := range r.usable {
		s, start := m.Instance, r.starts[m.Name]
		if start == nil {
			if (s.HasData || s.Defined != nil) && (m.Want != nil || m.Listed != nil) {
				swaps = append(swaps, s.WipeTask(r.stamp))
			}
			continue
		}
		swap := start.Task("start "+m.Want.Name+" on the restored data", m.Want)
		swap.Do = tasks.Sequence(s.Host.Run(script.SwapInRestoredData(m.Want.DataDir, r.stamp)), swap.Do)
		swap.Disruptive = true
		swaps = append(swaps, swap)

		mark := s.Host.Run(script.Touch(s.Path(instance.Restoring)), r.markReplaced(s))
		marks = append(marks, s.Task("mark-restore", "mark the restore as begun", mark))
		unmark := s.Host.Remove(s.Path(instance.Restoring), s.Path(instance.FirstStart))
		unmarks = append(unmarks, s.Task("end-restore", "mark the restore as finished", unmark))
	}
	r.replace.Add(marks...)
	r.replace.AddOutage(swaps...)
	r.replace.Add(r.verifyTask())
	r.replace.Add(unmarks...)
}

// markReplaced records the old cluster's ID while some of its members are still out there, so that they are never taken for the cluster.
func (r *replacement) markReplaced(s *instance.State) script.Script {
	id := r.old.ClusterID
	if s.WAL != nil {
		id = s.WAL.ClusterID
	}
	switch {
	case len(r.leftOut) == 0:
		return script.Remove(s.Path(instance.Replaced))
	case id == 0 || s.Has(instance.Restoring):
		return script.Script{}
	}
	return script.WriteMarker(s.Path(instance.Replaced), client.Hex(id))
}

func (r *replacement) verifyTask() tasks.Task {
	restored := &client.Cluster{Endpoints: map[string]*client.Endpoint{}}
	for name, start := range r.starts {
		restored.Endpoints[name] = start.Endpoint
	}
	var compare tasks.Action
	if len(r.members) > 1 {
		compare = restored.CheckSameHashes
	}
	// A snapshot has the alarms of its time, which were about members and a database that are gone.
	disarm := restored.Disarm(client.Corrupt, client.NoSpace)
	return r.members[0].Instance.Task("verify-restore", "compare the members' hashes, and clear old alarms", compare, disarm)
}
