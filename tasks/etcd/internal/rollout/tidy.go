package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/solver"
)

// tidy lists what the hosts need once the members are as they should be. None of it restarts anything.
func (r *rollout) tidy() ([]tasks.Task, error) {
	var all []tasks.Task
	for _, m := range r.members {
		if m.model.IsVoter() && !m.model.Healthy {
			r.reportUnhealthy(m)
		}
		hasNoPod := r.departs(m) || m.model.IsVoter() && r.want.Type != spec.TypeKubeadm
		if m.model.Usable && r.wanted.Service == spec.MainService && hasNoPod {
			r.change.Vacated = append(r.change.Vacated, m.Name)
		}
		if r.departs(m) {
			all = append(all, r.departureTasks(m.Instance.Host)...)
		}
		if !m.model.IsVoter() || m.Want == nil || !m.Instance.Host.Usable() || r.ClientsOnly || r.CertificatesOnly {
			continue
		}
		more, err := r.tidyVoter(m)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

func (r *rollout) reportUnhealthy(m *member) {
	message := fmt.Sprintf("%s: the member of %s is not healthy; see `etcdspray status`", m.Name, r.wanted.Name)
	if m.model.Usable && m.Want != nil && !r.CertificatesOnly {
		r.change.Faults = append(r.change.Faults, message)
	} else {
		r.change.Warnf("%s", message)
	}
}

func (r *rollout) tidyVoter(m *member) ([]tasks.Task, error) {
	// A command for one member tells the others of the new list, unless that would slip other changes into their files.
	if !m.model.Usable && r.findDrift(m) != nil {
		return nil, nil
	}
	files, err := r.refreshFiles(m)
	if err != nil || !m.model.Usable {
		return files, err
	}
	isNew := m.Listed == nil
	tools, err := r.prepare.Tools(m.Instance.Host, m.Want.Host, isNew || m.Want.Host.Backup.Calendar != nil)
	return slices.Concat(files, tools, m.Instance.ScheduleTasks(m.Want, isNew || r.does(solver.Wipe, m))), err
}

// refreshFiles makes the files on disk say what runs, so that the next start brings no surprise.
func (r *rollout) refreshFiles(m *member) ([]tasks.Task, error) {
	s := m.Instance
	var endFirstStart script.Script
	if s.Has(instance.FirstStart) || r.steps[0].action == solver.Create {
		endFirstStart = script.Remove(s.Path(instance.FirstStart))
	}
	current := cmp.Or(m.planned, s.Defined)
	if current == nil {
		return refreshTasks(m, &instance.Definition{}, instance.Refresh{Script: endFirstStart}), nil
	}
	wanted := s.Define(m.Want, r.joining())
	if err := wanted.CheckOverrides(m.Want); err != nil && m.model.Usable {
		return nil, err
	}
	refresh := s.Runtime(current.Type).Refresh(current, wanted)
	refresh.Script = script.Join(endFirstStart, refresh.Script)
	if m.planned == nil {
		activate, err := r.prepare.RepairBinary(s, m.Want)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		refresh.Script = script.Join(refresh.Script, activate)
	}
	final := current
	if len(refresh.Files) > 0 {
		final = wanted
		r.prepare.Merge(s.DescribeChange(wanted))
	}
	all := append(refreshTasks(m, current, refresh), s.DataCheckTasks(m.Want, final, r.removesDataCheck(m, final))...)
	if final == s.Defined && final.Ours {
		all = append(all, s.Host.RepairModes(s.Service.Name+".files", final.Files...)...)
	}
	return all, nil
}

// removesDataCheck holds for a first start and for a change of type.
func (r *rollout) removesDataCheck(m *member, final *instance.Definition) bool {
	s := m.Instance
	startsEmpty := !s.HasData || r.does(solver.Wipe, m) || r.steps[0].action == solver.Create
	return m.planned != nil && (startsEmpty || s.Defined == nil || s.Defined.Type != final.Type)
}

func refreshTasks(m *member, current *instance.Definition, refresh instance.Refresh) []tasks.Task {
	if len(refresh.Files) == 0 && refresh.Script.IsZero() {
		return nil
	}
	s := m.Instance
	name := "bring the files of " + m.Want.Name + " up to date"
	if edited := s.EditedSettings(); edited != nil && m.planned == nil {
		name += " (they differ from the process in " + strings.Join(edited, ", ") + ")"
	}
	task := s.Task("files", name, s.Host.Write(refresh.Files...), s.Host.Run(refresh.Script))
	task.Diff = current.Snapshot().Diff(refresh.Files...)
	return []tasks.Task{task}
}
