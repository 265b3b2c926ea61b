package rollout

import (
	"strings"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// planRestart brings a member with data to its wanted settings, version and type.
// All three are the one step: stop the old definition, start the new, and go back if that fails.
func (r *rollout) planRestart(m *member) error {
	s := m.Instance
	if err := r.planUpgrade(m); err != nil {
		return err
	}
	m.enlist()
	start, err := r.newStart(m, r.joining())
	if err != nil {
		return err
	}
	if err := r.cluster.CheckQuota(m.Listed, start.Definition.Settings); err != nil {
		return err
	}
	var rollback instance.Rollback
	if s.Defined != nil {
		rollback = s.DefinedRuntime().Rollback(m.Want.Host)
	}
	task := s.Task("restart", restartName(m),
		s.Host.Run(script.Touch(s.RestartMarker()), rollback.Save),
		r.setPeerURLs(m, m.Want.PeerURLs),
		start.StopOld(s.Defined, r.checkV2Store(m)),
		start.Run)
	task.Disruptive = s.Running != nil
	task.Diff = s.Host.Diff(start.Definition.Files...) + start.Kubelet.Diff
	task.Guard = r.guardRestart(m, start)
	task.Verify = tasks.Sequence(start.Await, s.Host.Run(script.Remove(s.RestartMarker()), rollback.Discard))
	// A member that was down has nothing good to go back to.
	if m.Listed.Healthy() && s.Defined != nil {
		task.Undo = r.undoRestart(m, start, rollback.Definition)
	}
	r.plan.Add(task)
	return nil
}

func restartName(m *member) string {
	name := "restart " + m.Want.Name
	if m.Instance.Running == nil {
		name = "start " + m.Want.Name
	}
	if m.drift == nil {
		return name
	}
	return name + " (" + strings.Join(m.drift, ", ") + ")"
}

// setPeerURLs is nil unless the restart changes them.
func (r *rollout) setPeerURLs(m *member, urls []string) tasks.Action {
	if !m.changesPeerURLs() {
		return nil
	}
	return r.client.SetPeerURLs(m.Listed.ID, urls)
}

// guardRestart also has the start prove a peer address that is new.
func (r *rollout) guardRestart(m *member, start *instance.Start) tasks.Action {
	differs := func(flag string) bool {
		return !sameSet(m.Instance.Settings().List(flag), start.Definition.Settings.List(flag))
	}
	movesListener := differs("listen-peer-urls")
	if movesListener || m.changesPeerURLs() || differs("initial-advertise-peer-urls") {
		start.CheckPeers = start.Endpoint.CheckPeerURLs(m.Want, r.peerHosts(m))
	}
	var guards []tasks.Action
	// A new address for the same listener can be tried before anything stops.
	if !movesListener && m.Listed.Healthy() {
		guards = append(guards, start.CheckPeers)
	}
	if !r.AllowDowntime {
		guards = append(guards, r.client.CheckCanStop(m.Listed.ID))
	}
	// A hand-over that fails must not lead to a rollback, which would restart the leader after all.
	return tasks.Sequence(append(guards, r.client.MoveLeaderOff(m.Listed.ID))...)
}

func (r *rollout) undoRestart(m *member, failed *instance.Start, old *instance.Definition) tasks.Action {
	s := m.Instance
	back := &instance.Start{On: s, Definition: old, Endpoint: s.Endpoint, Timeout: client.StartTimeout, Before: failed.Kubelet.Undo}
	undo := tasks.Sequence(
		back.StopOld(failed.Definition, nil),
		back.Run,
		r.setPeerURLs(m, m.Listed.PeerURLs),
		tasks.Interruptible(back.Await))
	if s.NeedsRestart {
		return undo
	}
	return tasks.Sequence(undo, s.Host.Remove(s.RestartMarker()))
}
