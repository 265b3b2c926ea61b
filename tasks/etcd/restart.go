package etcd

import (
	"fmt"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// planRestart brings a member with data to its wanted settings, version and type.
// All three are the one move: stop the old definition, start the new, and go back if that fails.
func (r *rollout) planRestart(x *seat) error {
	o := r.occupants[x]
	s, m, old := o.site, o.want, o.site.defined
	if err := r.planSafeguards(o); err != nil {
		return err
	}
	r.peers[x] = spec.Peer{Name: m.Name, URLs: m.PeerURLs}
	l, err := r.newLaunch(x, r.joining())
	if err != nil {
		return err
	}
	if err := r.checkQuota(o.member, l.definition); err != nil {
		return err
	}
	var readdress, addressBack tasks.Action
	if !sameSet(o.member.PeerURLs, m.PeerURLs) {
		readdress, addressBack = r.live.setPeerURLs(o.member.ID, m.PeerURLs), r.live.setPeerURLs(o.member.ID, o.member.PeerURLs)
	}
	var reachedAlready tasks.Action
	if urls, listener := movesPeerPort(o, l.definition); urls || listener {
		l.reached = reachedFrom(r.peerHosts(x), m, l.endpoint.credentials)
		// A new address for the same listener can be tried before anything stops.
		if !listener && o.member.healthy() {
			reachedAlready = l.reached
		}
	}
	var change changeover
	if old != nil {
		change = s.definedRuntime().changeover(m.Host)
	}
	task := s.host.Task(restartName(o),
		s.host.Run(host.Touch(s.restartMarker())+change.keep),
		readdress,
		l.clearing(old, r.checkV2Store(s, m)),
		l.start,
	)
	task.Disruptive, task.Diff = s.running != nil, s.host.Diff(l.definition.files...)+l.kubelet.Diff
	task.Verify = tasks.Sequence(l.await, s.host.Run(host.Sh("rm -f %s\n", s.restartMarker())+change.tidy))
	// A hand-over that fails must not lead to a rollback, which would restart the leader after all.
	if task.Guard = r.live.handOver(o.member.ID); !r.AllowDowntime {
		task.Guard = tasks.Sequence(r.live.guard(o.member.ID, false), task.Guard)
	}
	task.Guard = tasks.Sequence(reachedAlready, task.Guard)
	// A member that was down has nothing good to go back to.
	if o.member.healthy() && old != nil {
		back := &launch{site: s, definition: change.fallback, endpoint: s.endpoint, patience: startPatience, before: l.kubelet.Undo}
		task.Undo = tasks.Sequence(back.clearing(l.definition, nil), back.start, addressBack, back.await)
		if !s.pending {
			task.Undo = tasks.Sequence(task.Undo, s.host.Remove(s.restartMarker()))
		}
	}
	r.Plan.Add(task)
	return nil
}

func restartName(o *occupant) string {
	verb := "restart "
	if o.site.running == nil {
		verb = "start "
	}
	if o.drift == nil {
		return verb + o.want.Name
	}
	return fmt.Sprintf("%s%s (%s)", verb, o.want.Name, strings.Join(o.drift, ", "))
}
