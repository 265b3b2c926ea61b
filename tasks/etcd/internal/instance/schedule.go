package instance

import (
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// schedulePaths lists the script, the unit and the timer of scheduled snapshots.
func schedulePaths(paths spec.Paths, service spec.Service) []string {
	unit := "/etc/systemd/system/" + service.BackupName()
	return []string{paths.Program(service.BackupName()), unit + ".service", unit + ".timer"}
}

func timerName(service spec.Service) string { return service.BackupName() + ".timer" }

func timerLink(service spec.Service) string {
	return "/etc/systemd/system/timers.target.wants/" + timerName(service)
}

// ScheduleFiles is nil for a member without a schedule.
func ScheduleFiles(m *spec.Member) []host.File {
	if m.Host.Backup.Calendar == nil {
		return nil
	}
	paths := schedulePaths(m.Host.Paths, m.Service)
	program, service, timer := templates.Backup(m)
	return []host.File{
		// A hook may well hold credentials.
		{Path: paths[0], Mode: 0o700, Content: program, Secret: m.Host.Backup.Hook != ""},
		{Path: paths[1], Mode: 0o644, Content: service},
		{Path: paths[2], Mode: 0o644, Content: timer},
	}
}

// ScheduleTasks sets up a member's scheduled snapshots, or ends them. On a fresh host, what was observed no longer counts.
func (s *State) ScheduleTasks(m *spec.Member, fresh bool) []tasks.Task {
	files := ScheduleFiles(m)
	switch {
	case files == nil && (fresh || s.removeSchedule().IsZero()):
		return nil
	case files == nil:
		return []tasks.Task{s.Task("unschedule", "end the scheduled snapshots of "+s.Service.Name, s.Host.Run(s.removeSchedule()))}
	case !fresh && len(s.Host.Changed(files...)) == 0 && s.Host.Exists(timerLink(s.Service)):
		return s.Host.RepairModes(s.Service.Name+".schedule", files...)
	}
	// The link goes first and comes back last, so that a run which is cut short does all this again.
	task := s.Task("schedule", "schedule snapshots of "+s.Service.Name,
		s.Host.Remove(timerLink(s.Service)),
		s.Host.Write(files...),
		s.Host.Run(script.EnableTimer(timerName(s.Service))))
	task.Diff = s.Host.Diff(files...)
	return []tasks.Task{task}
}

// removeSchedule is empty unless the host has our timer. The snapshots stay.
func (s *State) removeSchedule() script.Script {
	ours := slices.DeleteFunc(schedulePaths(s.Host.Paths, s.Service), func(path string) bool {
		return !templates.IsOurs(s.Host.Files[path])
	})
	if len(ours) == 0 {
		return script.Script{}
	}
	return script.RemoveTimer(timerName(s.Service), ours...)
}

// ScheduledSince is when the timer was set up. It is zero without one.
func (s *State) ScheduledSince() time.Time {
	if seconds := s.number(s.output("timer")); seconds > 0 {
		return time.Unix(seconds, 0)
	}
	return time.Time{}
}

// NewestSnapshot is when the newest scheduled snapshot was taken. It is zero without one.
func (s *State) NewestSnapshot() time.Time {
	taken, _ := time.Parse("snapshot-20060102T150405Z.db", s.Host.Outputs[s.output("backups")])
	return taken
}
