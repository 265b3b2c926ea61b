package rollout

import (
	"fmt"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// newStart plans all that must be on the host before the wanted member can start.
func (r *rollout) newStart(m *member, initial spec.Start) (*instance.Start, error) {
	start, err := r.prepare.Start(m.Instance, m.Want, initial)
	if err != nil {
		return nil, err
	}
	m.planned = start.Definition
	r.client.Endpoints[m.Name] = start.Endpoint
	return start, nil
}

// planCreate starts all members together, since none is healthy before most of them run.
func (r *rollout) planCreate(members []*member) error {
	for _, m := range members {
		m.enlist()
	}
	var starts []tasks.Task
	for _, m := range members {
		s := m.Instance
		start, err := r.newStart(m, spec.Start{Peers: r.joining().Peers})
		if err != nil {
			return err
		}
		start.Timeout = instance.FirstStartTimeout
		start.CheckPeers = start.Endpoint.CheckPeerURLs(m.Want, r.peerHosts(m))
		// A first start that never had a leader holds nothing but a member list, which may be what was wrong.
		if s.HasData && r.neverHadLeader() && !r.mayRepeatFirstStart(s) {
			start.Before = s.Host.Run(script.MoveDataAside(s.DataDir, r.Stamp))
		}
		// The marker is on every host before any member starts.
		mark := s.Host.Run(script.Touch(s.Path(instance.FirstStart)))
		r.prepare.Add(s.Task("mark-first-start", "prepare the first start of "+s.Service.Name, mark))
		tools, err := r.prepare.Tools(s.Host, m.Want.Host, true)
		if err != nil {
			return err
		}
		starts = append(starts, start.Task("start "+m.Want.Name, m.Want))
		// The tools travel while the members hold their first election.
		starts = append(starts, tools...)
	}
	r.plan.Add(starts...)
	return nil
}

// planStart starts a member that the cluster knows, and that has no data yet.
func (r *rollout) planStart(m *member) error {
	if oldest := r.cluster.OldestVersion(); m.Want.Host.Version.Minor < oldest.Minor {
		return fmt.Errorf("%s cannot join with etcd %s while the cluster runs %s; downgrade first, with --limit on the present members",
			m.Name, m.Want.Host.Version, oldest)
	}
	start, err := r.newStart(m, r.joining())
	if err != nil {
		return err
	}
	start.CheckPeers = start.Endpoint.CheckPeerURLs(m.Want, r.peerHosts(m))
	r.plan.Add(start.Task("start "+m.Want.Name, m.Want))
	return nil
}

// planStartAll starts the members of a cluster without quorum. Versions and types wait until it has one again.
func (r *rollout) planStartAll(members []*member, newCertificates bool) error {
	var all []tasks.Task
	var running []string
	turn := &sync.Mutex{}
	startsAny := false
	for _, m := range members {
		s := m.Instance
		start := &instance.Start{On: s, Definition: s.Defined, Endpoint: s.Endpoint, Timeout: instance.FirstStartTimeout}
		switch {
		case s.Running != nil && m.drift == nil:
			wait := s.Task("await-quorum", "wait until "+s.Service.Name+" has quorum")
			wait.Verify = start.Await
			all = append(all, wait)
			running = append(running, m.Name)
			continue
		case s.Defined == nil && m.Want == nil:
			continue
		case s.Defined == nil || m.Want != nil && s.Defined.Type == m.Want.Host.Type && s.Version() == m.Want.Host.Version:
			var err error
			if start, err = r.newStart(m, r.joining()); err != nil {
				return err
			}
		}
		start.Turn = turn
		task := s.Task("start", "start "+s.Service.Name, start.StopOld(s.Defined, nil), s.Host.Remove(s.RestartMarker()), start.Run)
		if s.Defined != nil && m.drift == nil {
			task.Do = start.UnlessItComesUp(task.Do)
		}
		task.Diff = s.Host.Diff(start.Definition.Files...)
		task.Disruptive = s.Running != nil
		task.Verify = start.Await
		all = append(all, task)
		startsAny = true
	}
	if !startsAny && !newCertificates {
		r.change.Warnf("%s has no quorum, although %s run as they should; unless they have just started, "+
			"check that they reach each other's peer ports, and see `etcdspray status`", r.wanted.Name, strings.Join(running, ", "))
	}
	r.plan.AddOutage(all...)
	r.change.Then = "what else there is to do shows once " + r.wanted.Name + " has quorum"
	return nil
}
