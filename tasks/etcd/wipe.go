package etcd

import (
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/tasks"
)

func (r *rollout) planWipe(x *seat) {
	o := r.occupants[x]
	task := o.site.wipeTask(r.Stamp)
	if x.isBootstrap() {
		task.Do = tasks.Sequence(o.site.host.Run(host.Touch(o.site.marker(retired))), task.Do)
	}
	if o.want != nil && o.want.DataDir != o.site.dataDir {
		task.Do = tasks.Sequence(task.Do, o.site.host.Run(moveDataAside(o.want.DataDir, r.Stamp)))
	}
	r.Plan.Add(task)
}

// wipeTask ends a host's member for good. Its data goes last, so that a run which is cut short still finds something to wipe.
func (s *site) wipeTask(stamp string) tasks.Task {
	undefine := s.dropDataCheck()
	if s.defined != nil {
		undefine = tasks.Sequence(s.definedRuntime().stop, s.definedRuntime().remove)
	}
	task := s.host.Task("stop "+s.service.Name+" and move its data aside", s.unschedule(), undefine,
		s.host.Run(moveDataAside(s.dataDir, stamp)), s.host.Remove(s.marker(founding), s.marker(restoring), s.marker(replaced), s.restartMarker()))
	task.Disruptive = s.running != nil
	return task
}

// shutdown stops whole clusters. A leader that stopped with its followers would
// try to hand over to one of them, until etcd's request timeout of 15 s.
type shutdown struct{ followers, leaders []tasks.Task }

func (d *shutdown) add(s *site, stop tasks.Task) {
	if s.member.leads() {
		d.leaders = append(d.leaders, stop)
	} else {
		d.followers = append(d.followers, stop)
	}
}

func (d *shutdown) plan() tasks.Plan {
	var plan tasks.Plan
	plan.AddOutage(d.followers...)
	plan.AddOutage(d.leaders...)
	return plan
}

// besideScript sets $data, and $beside to the start of a name on the same disk: next to the directory, or inside a mount point.
func besideScript(dataDir string) string {
	return host.Sh(`data=$(readlink -m %s)
if mountpoint -q "$data"; then beside=$data/; else beside=$data.; fi
`, dataDir)
}

func moveDataAside(dataDir, stamp string) string {
	return besideScript(dataDir) + host.Sh(`if [ -e "$data/member" ]; then
  mv "$data/member" "$(mktemp -d "$beside"aside-%s.XXX)"
fi
`, stamp)
}
