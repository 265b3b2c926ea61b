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
	var readdress, addressBack tasks.Action
	if !sameSet(o.member.PeerURLs, m.PeerURLs) {
		readdress, addressBack = r.live.setPeerURLs(o.member.ID, m.PeerURLs), r.live.setPeerURLs(o.member.ID, o.member.PeerURLs)
	}
	keep, tidy := r.binaryScripts(o)
	task := s.host.Task(restartName(o),
		s.host.Run(host.Touch(s.restartMarker())+keep),
		readdress,
		l.clearing(old, r.checkV2Store(s, m)),
		l.start,
	)
	task.Disruptive, task.Diff = s.running != nil, s.host.Diff(l.definition.files...)
	task.Verify = tasks.Sequence(l.await, s.host.Run(host.Sh("rm -f %s\n", s.restartMarker())+tidy))
	// A hand-over that fails must not lead to a rollback, which would restart the leader after all.
	if task.Guard = r.live.handOver(o.member.ID); !r.AllowDowntime {
		task.Guard = tasks.Sequence(r.live.guard(o.member.ID, false), task.Guard)
	}
	// A member that was down has nothing good to go back to.
	if o.member.healthy() && old != nil {
		back := &launch{site: s, definition: old, endpoint: s.endpoint, patience: startPatience}
		// The events cluster shares the main cluster's binary, which has moved on by now.
		if s.service == spec.EventsService && old.kind == spec.TypeHost {
			unversioned := *old
			unversioned.version, back.definition = spec.Version{}, &unversioned
		}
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

// binaryScripts keep the binary of a host member for a rollback, and delete what is not needed afterwards.
func (r *rollout) binaryScripts(o *occupant) (keep, tidy string) {
	s, want := o.site, o.want.Host
	if s.defined == nil || s.defined.kind != spec.TypeHost || s.defined.version.IsZero() {
		return "", ""
	}
	replaced := want.Type == spec.TypeHost && want.Version != s.defined.version || want.Type == spec.TypeDocker
	if replaced && s.service == spec.MainService {
		return keepBinaryScript(s.host), host.Sh("rm -f %s", stagedBinary(s.host, s.defined.version))
	}
	if want.Type == spec.TypeKubeadm {
		return "", host.Sh("[ -e %s ] || [ -e %s ] || rm -f %s", spec.MainService.UnitFile(), spec.EventsService.UnitFile(), s.host.Paths.Program("etcd"))
	}
	return "", ""
}
