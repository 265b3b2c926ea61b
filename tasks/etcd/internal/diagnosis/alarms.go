package diagnosis

import (
	"slices"

	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
)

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
	accused := slices.DeleteFunc(slices.Clone(d.Members), func(m *client.Member) bool { return !d.IsCorrupt(m) })
	const message = "the alarm CORRUPT is on%s, so the cluster takes no writes"
	switch {
	case len(accused) == 1:
		d.add("alarm", fixReplace(accused[0].String()), message, " for "+accused[0].String())
	case len(accused) == 0 && !slices.Contains(d.RaisedFor(client.Corrupt), 0):
		d.add("alarm", fixApply, message, " for a member that has left")
	default:
		d.add("alarm", "find the member that differs with `etcdctl.sh endpoint hashkv --cluster`, then: "+fixReplace("NAME"), message, "")
	}
}
