package rollout

import (
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/certs"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/solver"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

func (r *rollout) planRemove(m *member) {
	m.peer = nil
	id := m.Listed.ID
	task := r.task(m, "remove-member", "remove the member "+m.Listed.String(), r.client.MoveLeaderOff(id), r.client.Remove(id))
	task.Disruptive = true
	task.Guard = r.client.CheckCanRemove(id)
	if m.model.Role == solver.Bootstrap && !m.model.MayRemove {
		task.Guard = r.client.CheckAllHealthy
	}
	r.plan.Add(task)
	switch {
	case m.Instance == nil || !m.Instance.Host.Usable():
		r.warnNotWiped(m.Listed.String())
	case m.model.MayRemove && m.model.Role == solver.Permanent:
		r.change.Notef("%s is still among the inventory's members; take it out, or the next apply adds it again", m.Name)
	}
}

func (r *rollout) warnNotWiped(name string) {
	r.change.Warnf("%s is unreachable or not in the inventory, so its host keeps the old data and keys; wipe it before it is used again",
		name)
}

func (r *rollout) planWipe(m *member) {
	s := m.Instance
	task := s.WipeTask(r.Stamp)
	if m.model.Role == solver.Bootstrap {
		task.Do = tasks.Sequence(s.Host.Run(script.Touch(s.Path(instance.Retired))), task.Do)
	}
	if m.Want != nil && m.Want.DataDir != s.DataDir {
		task.Do = tasks.Sequence(task.Do, s.Host.Run(script.MoveDataAside(m.Want.DataDir, r.Stamp)))
	}
	r.plan.Add(task)
}

// isBeingRemoved passes over a host that has since been given to another cluster.
func (r *rollout) isBeingRemoved(s *instance.State) bool {
	_, marked := r.removals[s.Host.Name]
	return marked && (s.Defined == nil || r.observed.HasLeftovers(s))
}

// departs reports that the plan clears a host for good.
func (r *rollout) departs(m *member) bool {
	return m.model.Usable && !m.model.IsVoter() && r.does(solver.Wipe, m)
}

// departureTasks moves the keys aside on a host that has left, unless Kubernetes there shares them.
func (r *rollout) departureTasks(h *host.Host) []tasks.Task {
	paths := certs.Paths(h, r.want.Hosts[h.Name])
	if k := r.want.Kubernetes; r.wanted.Service != spec.MainService || len(paths) == 0 || k != nil && k.HasNode(h.Name) {
		return nil
	}
	return []tasks.Task{certs.MoveAsideTask(h, r.Stamp, paths, []string{state.LabelFile})}
}

// planRemovalMarkers writes the markers before anything else, and deletes them after all else.
func (r *rollout) planRemovalMarkers() {
	var markers []host.File
	var leaving, ended []string
	for _, m := range r.where(r.departs) {
		if m.Listed != nil {
			markers = append(markers, host.File{Path: state.RemovalMarker(m.Name), Mode: 0o644, Content: []byte(m.Listed.String() + "\n")})
			leaving = append(leaving, m.Listed.String())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.removals)) {
		if r.endsRemoval(name) {
			ended = append(ended, state.RemovalMarker(name))
		}
	}
	var unmark []tasks.Task
	for _, m := range r.where(func(m *member) bool { return m.Instance != nil && m.Instance.Host.Usable() }) {
		h := m.Instance.Host
		obsolete := slices.DeleteFunc(slices.Clone(ended), func(marker string) bool { return !h.Exists(marker) })
		if m.model.IsVoter() && markers != nil {
			r.prepare.Add(h.Task("etcd.mark-removal", "mark "+strings.Join(leaving, " and ")+" for removal", h.Write(markers...)))
			for _, marker := range markers {
				obsolete = append(obsolete, marker.Path)
			}
		}
		if len(obsolete) > 0 {
			unmark = append(unmark, h.Task("etcd.end-removal", "mark the removal as finished", h.Remove(obsolete...)))
		}
	}
	r.change.Finish.Add(unmark...)
}

// endsRemoval reports whether this plan is the end of a removal that was cut short, and warns if the host is not cleared.
func (r *rollout) endsRemoval(name string) bool {
	s := r.cluster.On(name)
	switch {
	case len(r.where(func(m *member) bool { return m.Name == name && (m.model.IsVoter() || r.departs(m)) })) > 0:
	case r.ClientsOnly || !r.Prune && r.observed.FormerHostOf(r.Remove) != name:
		r.change.Warnf("the removal of %s was cut short; `etcdspray member remove %[1]s --yes` or `apply --prune` finishes it", name)
		return false
	case s == nil || !s.Host.Usable():
		r.warnNotWiped(name)
	}
	return true
}

// planAlarms clears CORRUPT once the member that it was about has gone. The alarm is the cluster's, and outlives that member.
func (r *rollout) planAlarms() {
	accused := r.cluster.RaisedFor(client.Corrupt)
	isGone := func(id uint64) bool { return id != 0 && r.cluster.ByID(id) == nil }
	removes := slices.ContainsFunc(r.steps, func(s step) bool { return s.action == solver.Remove })
	clears := accused != nil && !r.ClientsOnly && (removes || slices.ContainsFunc(accused, isGone))
	if voters := r.where(func(m *member) bool { return m.model.IsVoter() && m.model.Healthy }); clears && len(voters) > 0 {
		task := r.task(voters[0], "clear-alarm", "clear the CORRUPT alarm of "+r.wanted.Name, r.client.Disarm(client.Corrupt))
		task.Guard = r.client.CheckSameHashes
		r.plan.Add(task)
	}
	for _, alarm := range r.cluster.Alarms() {
		if !clears || alarm != client.Corrupt {
			r.change.Warnf("%s has the alarm %s on, and takes no writes; see `etcdspray status`", r.wanted.Name, alarm)
		}
	}
}
