package etcd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/tasks"
)

// finish lists what a voter's host needs beyond a running member. None of it restarts anything.
func (r *rollout) finish(x *seat) ([]tasks.Task, error) {
	o := r.occupants[x]
	// A command for one member tells the others of the new list, unless that would slip other changes into their files.
	if !x.usable {
		if r.findDrift(o, &seat{}); o.drift != nil {
			return nil, nil
		}
		return r.refresh(x)
	}
	all, err := r.refresh(x)
	if err != nil {
		return nil, err
	}
	tools, err := r.tools(o.site.host, o.want, o.member == nil || o.want.Host.Backup.Calendar != nil)
	return slices.Concat(all, tools, o.site.schedule(o.want, o.member == nil || r.wiped(x))), err
}

func (r *rollout) wiped(x *seat) bool {
	return slices.ContainsFunc(r.moves, func(m move) bool { return m.verb == wipe && m.seats[0] == x })
}

// refresh makes the files on disk say what runs, so that the next start brings no surprise.
func (r *rollout) refresh(x *seat) ([]tasks.Task, error) {
	o := r.occupants[x]
	s, m, current := o.site, o.want, cmp.Or(r.planned[x], o.site.defined)
	var script string
	if s.marked(founding) || r.moves[0].verb == found {
		script = host.Sh("rm -f %s\n", s.marker(founding))
	}
	var k upkeep
	var protecting []tasks.Task
	if current != nil {
		wanted := r.define(s, m, r.joining())
		err := wanted.checkOverrides(m)
		if err != nil && x.usable {
			return nil, err
		}
		if k, err = s.runtime(current.kind).upkeep(r.planner, m, current, wanted); err != nil {
			return nil, fmt.Errorf("%s: %w", x.name, err)
		}
		final := current
		if len(k.files) > 0 {
			final = wanted
			r.noteLosses(s, wanted)
		}
		// A first start and a change of type drop the check.
		dropped := r.planned[x] != nil && (!s.hasData || r.wiped(x) || r.moves[0].verb == found || s.defined == nil || s.defined.kind != final.kind)
		protecting = s.dataCheckTasks(m, final, dropped)
		if final == s.defined && final.ours {
			protecting = append(protecting, s.host.RepairModes(final.files...)...)
		}
	}
	if script += k.script; len(k.files) == 0 && script == "" {
		return protecting, nil
	}
	name := "bring the files of " + m.Name + " up to date"
	if edited := s.nextStartDiffers(); edited != nil && r.planned[x] == nil {
		name += " (they differ from the process in " + strings.Join(edited, ", ") + ")"
	}
	task := s.host.Task(name, s.host.Write(k.files...), s.host.Run(script))
	if current != nil {
		task.Diff = current.snapshot().Diff(k.files...)
	}
	return append([]tasks.Task{task}, protecting...), nil
}
