package instance

import (
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/tasks"
)

// WipeTask ends a host's member for good. Its data goes last, so that a run which is cut short still finds something to wipe.
func (s *State) WipeTask(stamp string) tasks.Task {
	undefine := s.Host.Run(s.removeDataCheck())
	if s.Defined != nil {
		undefine = tasks.Sequence(s.DefinedRuntime().Stop, s.DefinedRuntime().remove)
	}
	removeMarkers := script.Remove(s.Path(FirstStart), s.Path(Restoring), s.Path(Replaced), s.RestartMarker())
	task := s.Task("wipe", "stop "+s.Service.Name+" and move its data aside",
		s.Host.Run(s.removeSchedule()),
		undefine,
		s.Host.Run(script.MoveDataAside(s.DataDir, stamp), removeMarkers))
	task.Disruptive = s.Running != nil
	return task
}

// Shutdown stops whole clusters, the leaders last. One that stopped with its followers would
// try to hand over to one of them, until etcd's request timeout of 15 s.
type Shutdown struct{ followers, leaders []tasks.Task }

// Add takes the task that stops one member.
func (d *Shutdown) Add(s *State, stop tasks.Task) {
	if s.Member.IsLeader() {
		d.leaders = append(d.leaders, stop)
	} else {
		d.followers = append(d.followers, stop)
	}
}

// Plan gives the tasks in their order.
func (d *Shutdown) Plan() tasks.Plan {
	var plan tasks.Plan
	plan.AddOutage(d.followers...)
	plan.AddOutage(d.leaders...)
	return plan
}
