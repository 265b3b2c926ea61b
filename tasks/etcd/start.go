package etcd

import (
	"fmt"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// planFound starts all members together, since none is healthy before most of them run.
func (r *rollout) planFound(seats []*seat) error {
	for _, x := range seats {
		want := r.occupants[x].want
		r.peers[x] = spec.Peer{Name: want.Name, URLs: want.PeerURLs}
	}
	var starts []tasks.Task
	for _, x := range seats {
		o := r.occupants[x]
		l, err := r.newLaunch(x, spec.Start{Peers: r.joining().Peers})
		if err != nil {
			return err
		}
		l.patience, l.reached = firstStartPatience, reachedFrom(r.peerHosts(x), o.want, l.endpoint.credentials)
		// A first start that never had a leader holds nothing but a member list, which may be what was wrong.
		if o.site.hasData && r.neverHadLeader() && !r.isFounding(o.site) {
			l.before = tasks.Sequence(l.before, o.site.host.Run(moveDataAside(o.site.dataDir, r.Stamp)))
		}
		// The marker is on every host before any member starts.
		r.setup = append(r.setup, o.site.host.Task("prepare the first start of "+r.service.Name, o.site.host.Run(host.Touch(o.site.marker(founding)))))
		tools, err := r.tools(o.site.host, o.want, true)
		if err != nil {
			return err
		}
		// The tools travel while the members hold their first election.
		starts = append(append(starts, l.task("start "+o.want.Name, o.want)), tools...)
	}
	r.Plan.Add(starts...)
	return nil
}

// planStart starts a member that the cluster knows, and that has no data yet.
func (r *rollout) planStart(x *seat) error {
	o := r.occupants[x]
	if oldest := r.oldestVersion(); o.want.Host.Version.Minor < oldest.Minor {
		return fmt.Errorf("%s cannot join with etcd %s while the cluster runs %s; downgrade first, with --limit on the present members", x.name, o.want.Host.Version, oldest)
	}
	l, err := r.newLaunch(x, r.joining())
	if err == nil {
		l.reached = reachedFrom(r.peerHosts(x), o.want, l.endpoint.credentials)
		r.Plan.Add(l.task("start "+o.want.Name, o.want))
	}
	return err
}

// planRevive starts the members of a cluster without quorum. Versions and types wait until it has one again.
func (r *rollout) planRevive(seats []*seat, certified bool) error {
	var starts []tasks.Task
	idle, turn := true, &sync.Mutex{}
	for _, x := range seats {
		o := r.occupants[x]
		s := o.site
		l := &launch{site: s, definition: s.defined, endpoint: s.endpoint, patience: firstStartPatience}
		switch {
		case s.running != nil && o.drift == nil:
			starts = append(starts, tasks.Task{Host: x.name, Name: "wait until " + r.service.Name + " has quorum", Do: tasks.Sequence(), Verify: l.await})
			continue
		case s.defined == nil && o.want == nil:
			continue
		case s.defined == nil || o.want != nil && s.defined.kind == o.want.Host.Type && s.version() == o.want.Host.Version:
			var err error
			if l, err = r.newLaunch(x, r.joining()); err != nil {
				return err
			}
		}
		l.turn = turn
		task := s.host.Task("start "+r.service.Name, l.clearing(s.defined, nil), s.host.Remove(s.restartMarker()), l.start)
		task.Diff, task.Verify, task.Disruptive = s.host.Diff(l.definition.files...), l.await, s.running != nil
		starts, idle = append(starts, task), false
	}
	if idle && !certified {
		return fmt.Errorf("%s has no quorum, although %s run as they should; check that they reach each other's peer ports, and see `etcdspray status`",
			r.service.Name, strings.Join(names(seats), ", "))
	}
	r.Plan.AddOutage(starts...)
	r.Then = "what else there is to do shows once " + r.service.Name + " has quorum"
	return nil
}
