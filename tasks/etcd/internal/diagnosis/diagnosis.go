// Package diagnosis describes a cluster for `status`, and gives each of its problems the command that fixes it.
package diagnosis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// diagnosis gathers one cluster's problems.
type diagnosis struct {
	*state.Cluster
	wanted   *spec.Etcd
	report   Report
	problems []spec.Problem
}

func (d *diagnosis) add(id, fix, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if d.Service != spec.MainService {
		message = d.Service.Name + ": " + message
	}
	d.problems = append(d.problems, spec.Problem{ID: id, Message: message, Fix: fix})
}

const (
	fixApply   = "etcdspray apply"
	fixRestore = "etcdspray restore FILE --yes"
)

func fixReplace(name string) string { return "etcdspray member replace " + name + " --yes" }
func fixRemove(name string) string  { return "etcdspray member remove " + name + " --yes" }

func (d *diagnosis) run() {
	d.fullDisks()
	d.missingMounts()
	d.editedFiles()
	if err := d.Denial(); err != nil {
		d.add("login-refused", state.FixLogin,
			"etcd's own authentication refuses etcdspray, so it can neither back up nor change the cluster: %v", err)
	}
	switch {
	case d.IsRestoring():
		d.add("restore-unfinished", fixRestore, "a restore was cut short")
	case !d.Exists():
		d.add("no-cluster", d.unlessUnreachable("etcdspray apply, or "+fixRestore), "no reachable host has etcd data")
	case d.DescribeSplit() != "":
		d.add("split-cluster", state.FixSplit, "%s", d.DescribeSplit())
	case !d.HasQuorum() && d.Denial() != nil && len(d.Members) == 0:
	case !d.HasQuorum():
		d.noQuorum()
	default:
		d.memberProblems()
		d.hostProblems()
		d.spaceProblems()
		d.mixtures()
		d.backupAge()
	}
}

// unlessUnreachable keeps a failed login from being taken for lost data.
func (d *diagnosis) unlessUnreachable(fix string) string {
	if slices.ContainsFunc(d.wanted.Members, d.mayBeWell) {
		return "the hosts that are unreachable, or the disks that are not mounted, may have it; only if they are lost: " + fixRestore
	}
	return fix
}

// logSegmentKiB is what etcd sets aside for each new file of its log.
const logSegmentKiB = 64 << 10

func (d *diagnosis) fullDisks() {
	for _, s := range d.Instances {
		if free, known := s.FreeKiB(); known && s.HasData && free < logSegmentKiB {
			d.add("disk-full", "make room, as by deleting old aside-* directories, then: "+fixApply,
				"the disk with %s on %s has only %d KiB free", s.DataDir, s.Host.Name, free)
		}
	}
}

func (d *diagnosis) missingMounts() {
	for _, m := range d.wanted.Members {
		if mount := d.On(m.Host.Name).MissingMount(m.DataDir); mount != "" {
			d.add("not-mounted", "mount it; the member then starts by itself",
				"%s on %s is in /etc/fstab and is not mounted", mount, m.Host.Name)
		}
	}
}

func (d *diagnosis) editedFiles() {
	for _, s := range d.Instances {
		if names := s.EditedSettings(); names != nil && s.HasData {
			d.add("files-differ", fixApply, "the files of the member on %s have been changed, so its next start would have another %s",
				s.Host.Name, strings.Join(names, " and "))
		}
	}
}

func (d *diagnosis) mixtures() {
	distinct := func(of func(Member) string) []string {
		var values []string
		for _, m := range d.report.Members {
			if value := of(m); value != "" && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		return values
	}
	if versions := distinct(func(m Member) string { return m.Version }); len(versions) > 1 {
		d.add("mixed-versions", "set etcd_version, then: "+fixApply, "the members run different versions: %v", versions)
	}
	if types := distinct(func(m Member) string { return string(m.Type) }); len(types) > 1 {
		d.add("mixed-types", "etcdspray migrate", "the members are of different types: %v", types)
	}
}

func (d *diagnosis) backupAge() {
	m := d.wanted.Members[0]
	if m.Host.Backup.Calendar == nil {
		return
	}
	fix := "on a member, see: journalctl -u " + d.Service.BackupName()
	newest := d.report.NewestBackup
	// A timer that has not had its first turn is no problem.
	since := newest
	for _, s := range d.Instances {
		if set := s.ScheduledSince(); newest.IsZero() && set.After(since) {
			since = set
		}
	}
	switch {
	case since.IsZero():
		d.add("old-backup", fixApply, "etcd_backup_schedule is set, and no host has the timer")
	case !m.Host.Backup.IsOverdue(since):
	case newest.IsZero():
		d.add("old-backup", fix, "no scheduled snapshot has been taken yet")
	default:
		d.add("old-backup", fix, "the newest scheduled snapshot is from %s", newest.Format(time.DateTime+" MST"))
	}
}
