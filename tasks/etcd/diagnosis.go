package etcd

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// diagnosis finds a cluster's problems, each with the command that mends it.
type diagnosis struct {
	*cluster
	wanted   *spec.Etcd
	report   Report
	problems []spec.Problem
}

func (d *diagnosis) add(id, fix, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if d.service != spec.MainService {
		message = d.service.Name + ": " + message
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
	voters, healthy := d.count(nil)
	switch {
	case slices.ContainsFunc(d.sites, func(s *site) bool { return s.marked(restoring) }):
		d.add("restore-unfinished", fixRestore, "a restore was cut short")
	case !d.exists():
		d.add("no-cluster", d.unlessOutOfReach("etcdspray apply, or "+fixRestore), "no host in reach has etcd data")
	case healthy < quorum(voters):
		d.noQuorum()
	default:
		d.memberProblems()
		d.hostProblems()
		d.spaceProblems()
		d.mixtures()
		d.backupAge()
	}
}

// unlessOutOfReach keeps a failed login from being taken for lost data.
func (d *diagnosis) unlessOutOfReach(fix string) string {
	if slices.ContainsFunc(d.wanted.Members, func(m *spec.Member) bool { return !d.site(m.Host.Name).host.Reachable() }) {
		return "the hosts that are out of reach may have it, so see to them first; only if they are lost: " + fixRestore
	}
	return fix
}

// logSegmentKiB is what etcd sets aside for each new file of its log.
const logSegmentKiB = 64 << 10

func (d *diagnosis) fullDisks() {
	for _, s := range d.sites {
		if free, known := s.freeKiB(); known && s.hasData && free < logSegmentKiB {
			d.add("disk-full", "make room, as by deleting old aside-* directories, then: "+fixApply,
				"the disk with %s on %s has only %d KiB free", s.dataDir, s.host.Name, free)
		}
	}
}

func (d *diagnosis) noQuorum() {
	survivors := slices.DeleteFunc(slices.Clone(d.sites), func(s *site) bool { return !s.hasData || d.isStranger(s) })
	size := max(len(d.members), len(survivors))
	if len(d.members) == 0 {
		size = max(size, len(d.wanted.Founders()))
	}
	if len(survivors) >= quorum(size) {
		d.add("no-leader", fixApply, "there is no leader, although %d of %d members have their data; they are stopped, or cannot reach each other", len(survivors), size)
		return
	}
	if len(survivors) == 0 {
		d.add("no-leader", d.unlessOutOfReach(fixRestore), "there is no leader, and no member in reach has data")
		return
	}
	ahead, how := d.furthestAhead(), "is furthest ahead"
	if ahead == nil || slices.ContainsFunc(survivors, func(s *site) bool { return s.status == nil }) {
		ahead = slices.MaxFunc(survivors, func(a, b *site) int { return cmp.Compare(a.lastWrite(), b.lastWrite()) })
		how = "is furthest ahead, by its log's last change"
	}
	name := cmp.Or(ahead.settings()["name"], ahead.host.Name)
	d.add("no-leader", "bring the others back, or: etcdspray restore --from-member "+name+" --yes",
		"quorum is lost: it takes %d of %d members, and %d in reach have data; %s on %s %s", quorum(size), size, len(survivors), name, ahead.host.Name, how)
}

func (d *diagnosis) memberProblems() {
	for i, m := range d.members {
		s, state := d.siteOf(m), d.report.Members[i].State
		isWanted := s != nil && d.wanted.Member(s.host.Name) != nil
		switch {
		case m.IsLearner && isWanted:
			d.add("stuck-learner", fixApply, "%s on %s is a learner that has not been promoted", m.label(), s.host.Name)
		case m.IsLearner:
			d.add("stuck-learner", fixRemove(m.label()), "%s is a learner that the inventory does not list", m.label())
		case m.healthy() && !isWanted:
			d.add("unlisted-member", fixRemove(m.label()), "%s is a member that the inventory does not list", m.label())
		case m.healthy():
		case state == "unreachable":
			d.add("member-down", "bring it back, or: "+fixRemove(m.label()), "%s is unreachable", m.label())
		case state == "no data":
			d.add("member-wiped", fixReplace(m.label()), "%s on %s has lost its data", m.label(), s.host.Name)
		case s != nil && d.isStranger(s):
		case s != nil && s.running == nil:
			d.add("member-down", fixApply, "%s on %s is not running", m.label(), s.host.Name)
		default:
			d.add("member-down", "check its log and its network, or: "+fixReplace(m.label()), "%s is %s", m.label(), state)
		}
	}
}

func (d *diagnosis) hostProblems() {
	for _, s := range d.sites {
		m, name := d.wanted.Member(s.host.Name), s.host.Name
		switch {
		case m == nil || !s.host.Reachable():
		case d.isStranger(s):
			d.add("split-cluster", fixReplace(name), "%s runs the cluster %s, and the others %s", name, hexID(s.status.Header.ClusterId), hexID(d.clusterID))
		case s.member == nil && s.hasData:
			d.add("not-a-member", fixReplace(name), "%s has etcd data, and is not a member", name)
		case s.member == nil && !m.Bootstrap:
			d.add("not-a-member", fixApply, "%s has not joined yet", name)
		case s.status != nil && s.defined != nil && !s.defined.version.IsZero() && s.defined.version != s.status.version:
			d.add("installed-version", fixApply, "%s runs etcd %s, and its next start would run %s", name, s.status.version, s.defined.version)
		}
	}
}

func (d *diagnosis) spaceProblems() {
	for _, alarm := range d.report.Alarms {
		if alarm == "NOSPACE" {
			d.add("alarm", "etcdspray defrag", "the alarm NOSPACE is on, so the cluster takes no writes")
			return
		}
		d.add("alarm", "find the member with `etcdctl.sh alarm list`, then: "+fixReplace("NAME"), "the alarm %s is on", alarm)
	}
	for _, m := range d.report.Members {
		if m.Size*100 < m.Quota*80 || m.Size == 0 {
			continue
		}
		fix := "etcdspray defrag"
		if m.SizeInUse*100 >= m.Quota*70 {
			fix = "raise etcd_quota_backend_bytes, then: " + fixApply
		}
		d.add("near-quota", fix, "the database of %s is at %d%% of its quota", m.Name, m.Size*100/m.Quota)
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
	fix := "on a member, see: journalctl -u " + d.service.BackupName()
	newest := d.report.NewestBackup
	// A timer that has not had its first turn is no problem.
	since := newest
	for _, s := range d.sites {
		if set := s.scheduledSince(); newest.IsZero() && set.After(since) {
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
