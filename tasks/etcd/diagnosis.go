package etcd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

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
	d.missingMounts()
	d.editedFiles()
	if err := d.denial(); err != nil {
		d.add("login-refused", fixLogin, "etcd's own authentication refuses etcdspray, so it can neither back up nor change the cluster: %v", err)
	}
	switch {
	case slices.ContainsFunc(d.sites, func(s *site) bool { return s.marked(restoring) }):
		d.add("restore-unfinished", fixRestore, "a restore was cut short")
	case !d.exists():
		d.add("no-cluster", d.unlessOutOfReach("etcdspray apply, or "+fixRestore), "no host in reach has etcd data")
	case d.split != nil:
		d.add("split-cluster", fixSplit, "%s", d.describeSplit())
	case !d.hasQuorum() && d.denial() != nil && len(d.members) == 0:
	case !d.hasQuorum():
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
	if slices.ContainsFunc(d.wanted.Members, d.mayBeWell) {
		return "the hosts that are out of reach, or the disks that are not mounted, may have it; only if they are lost: " + fixRestore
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

func (d *diagnosis) missingMounts() {
	for _, m := range d.wanted.Members {
		if mount := d.site(m.Host.Name).missingMount(m.DataDir); mount != "" {
			d.add("not-mounted", "mount it; the member then starts by itself", "%s on %s is in /etc/fstab and is not mounted", mount, m.Host.Name)
		}
	}
}

func (d *diagnosis) editedFiles() {
	for _, s := range d.sites {
		if names := s.nextStartDiffers(); names != nil && s.hasData {
			d.add("files-differ", fixApply, "the files of the member on %s have been changed, so its next start would have another %s",
				s.host.Name, strings.Join(names, " and "))
		}
	}
}

// mayBeWell reports a host whose member nobody can judge: it cannot be logged in to, or its disk is not mounted.
func (d *diagnosis) mayBeWell(m *spec.Member) bool {
	s := d.site(m.Host.Name)
	return !s.host.Reachable() || s.missingMount(m.DataDir) != ""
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
	d.add("no-leader", "bring the others back; only if they are lost for good: etcdspray restore --from-member "+name+" --yes",
		"quorum is lost: it takes %d of %d members, and %d in reach have data; %s on %s %s", quorum(size), size, len(survivors), name, ahead.host.Name, how)
}

// memberProblems advises to remove or replace a member only where it is known not to be healthy, or else says on what condition.
func (d *diagnosis) memberProblems() {
	for i, m := range d.members {
		s, state := d.siteOf(m), d.report.Members[i].State
		isWanted := s != nil && d.wanted.Member(s.host.Name) != nil
		// Only its facts tell the address of a host without ip.
		mayBeWanted := s == nil && d.unplaced(d.wanted) != ""
		switch {
		case m.IsLearner && (isWanted || mayBeWanted):
			d.add("stuck-learner", fixApply, "%s is a learner that has not been promoted", m.label())
		case m.IsLearner:
			d.add("stuck-learner", fixRemove(m.label()), "%s is a learner that the inventory does not list", m.label())
		case m.healthy() && !isWanted && !mayBeWanted:
			d.add("unlisted-member", "add its host to the inventory; only if it is meant to go: "+fixRemove(m.label()),
				"%s is a member that the inventory does not list", m.label())
		case m.healthy():
		case state == "unreachable":
			d.add("member-down", "bring it back; only if its host is lost for good: "+fixRemove(m.label()), "%s is unreachable", m.label())
		case s == nil:
			d.add("member-down", "check its log and its network", "%s is %s", m.label(), state)
		default:
			d.downMember(m, s, state)
		}
	}
}

func (d *diagnosis) downMember(m *member, s *site, state string) {
	switch {
	case s.missingMount(s.dataDir) != "" || d.isStranger(s):
	case state == "no data":
		d.add("member-wiped", fixReplace(m.label()), "%s on %s has lost its data", m.label(), s.host.Name)
	case s.isDamaged():
		d.add("member-down", fixReplace(m.label()), "%s on %s does not start, and its log says that its database is damaged", m.label(), s.host.Name)
	case s.running == nil && s.host.Reachable():
		d.add("member-down", fixApply, "%s on %s is not running", m.label(), s.host.Name)
	case m.status != nil:
		d.add("member-down", "check its log and its network", "%s is not healthy: %v", m.label(), m.status.unhealthy)
	default:
		d.add("member-down", "check its log and its network", "%s is %s: %v", m.label(), state, s.silence)
	}
}

func (d *diagnosis) hostProblems() {
	const ifUnneeded = "take the host out of the inventory; only if its data is not needed: "
	for _, s := range d.sites {
		m, name := d.wanted.Member(s.host.Name), s.host.Name
		switch {
		case m == nil || !s.host.Reachable():
		case d.isStranger(s):
			d.add("split-cluster", ifUnneeded+fixReplace(name), "%s runs the cluster %s, and the others %s",
				name, hexID(s.status.Header.ClusterId), hexID(d.clusterID))
		case s.member == nil && s.hasData:
			d.add("not-a-member", ifUnneeded+fixReplace(name), "%s has etcd data, and is not a member", name)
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
		d.corruption()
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

func (d *diagnosis) corruption() {
	accused := slices.DeleteFunc(slices.Clone(d.members), func(m *member) bool { return !d.isCorrupt(m) })
	const message = "the alarm CORRUPT is on%s, so the cluster takes no writes"
	switch {
	case len(accused) == 1:
		d.add("alarm", fixReplace(accused[0].label()), message, " for "+accused[0].label())
	case len(accused) == 0 && !slices.Contains(d.raisedFor(pb.AlarmType_CORRUPT), 0):
		d.add("alarm", fixApply, message, " for a member that has left")
	default:
		d.add("alarm", "find the member that differs with `etcdctl.sh endpoint hashkv --cluster`, then: "+fixReplace("NAME"), message, "")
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
