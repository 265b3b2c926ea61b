package etcd

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// backupFiles lists the script, the unit and the timer of scheduled snapshots.
func backupFiles(paths spec.Paths, service spec.Service) []string {
	unit := "/etc/systemd/system/" + service.BackupName()
	return []string{paths.Program(service.BackupName()), unit + ".service", unit + ".timer"}
}

func timerLink(service spec.Service) string {
	return "/etc/systemd/system/timers.target.wants/" + service.BackupName() + ".timer"
}

// scheduleFiles is nil for a member without a schedule.
func scheduleFiles(m *spec.Member) []host.File {
	if m.Host.Backup.Calendar == nil {
		return nil
	}
	paths := backupFiles(m.Host.Paths, m.Service)
	script, service, timer := templates.Backup(m)
	return []host.File{
		// A hook may well hold credentials.
		{Path: paths[0], Mode: 0o700, Content: script, Secret: m.Host.Backup.Hook != ""},
		{Path: paths[1], Mode: 0o644, Content: service},
		{Path: paths[2], Mode: 0o644, Content: timer},
	}
}

// schedule sets up a member's scheduled snapshots, or ends them. On a fresh host, what was observed no longer counts.
func (s *site) schedule(m *spec.Member, fresh bool) []tasks.Task {
	if m.Host.Backup.Calendar == nil {
		if end := s.unschedule(); end != nil && !fresh {
			return []tasks.Task{s.host.Task("end the scheduled snapshots of "+s.service.Name, end)}
		}
		return nil
	}
	files := scheduleFiles(m)
	if !fresh && len(s.host.Changed(files...)) == 0 && s.host.Exists(timerLink(s.service)) {
		return s.host.RepairModes(files...)
	}
	// The link comes last, so that a run which is cut short does all this again.
	task := s.host.WriteTask("schedule snapshots of "+s.service.Name, files,
		s.host.Run(host.Sh("systemctl daemon-reload; systemctl restart %[1]s; systemctl enable -q %[1]s", s.service.BackupName()+".timer")))
	task.Do = tasks.Sequence(s.host.Remove(timerLink(s.service)), task.Do)
	return []tasks.Task{task}
}

// unschedule is nil unless the host has our timer. The snapshots stay.
func (s *site) unschedule() tasks.Action {
	paths := backupFiles(s.host.Paths, s.service)
	ours := slices.DeleteFunc(paths, func(path string) bool { return !templates.IsOurs(s.host.Files[path]) })
	if len(ours) == 0 {
		return nil
	}
	return s.host.Run(host.Sh("systemctl disable -q --now %s || :\n", s.service.BackupName()+".timer") +
		"rm -f " + host.Words(ours...) + "\nsystemctl daemon-reload")
}
