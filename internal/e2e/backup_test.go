//go:build e2e

package e2e

import (
	"fmt"
	"strings"
)

func takeScheduledBackups(c *cluster) {
	h := c.hosts[0]
	const dir = "/var/backups/etcdspray/etcd"
	c.useExample("standalone")
	c.ok("apply")
	c.hasVoters(c.hosts...)
	c.contains(c.on(h, "systemctl list-timers etcd-backup.timer"), "03:00:00")
	c.isIdempotent()

	c.on(h, "mkdir -p "+dir+"; cd "+dir+"; touch notes snapshot-20200101T000000Z.db snapshot-20200102T000000Z.db")
	c.exits(3, "status", "newest scheduled snapshot is from 2020-01-02")
	c.vars["etcd_backup_schedule"] = `"* * * * *"`
	c.vars["etcd_backup_retention_count"] = "2"
	c.vars["etcd_backup_hook"] = `'cp "$1" "/root/shipped $$.db"'`
	c.ok("apply")
	c.eventually("the timer has run", func() bool { return c.on(h, "ls "+dir+"/*20200101* 2>/dev/null || :") == "" })
	c.vars["etcd_backup_schedule"] = `"0 3 1 1 *"`
	c.ok("apply")
	c.on(h, "etcdutl snapshot status /root/shipped*.db; test -e "+dir+"/notes")
	c.ok("status", "newest backup")

	// With no good snapshot, nothing is pruned.
	kept := c.on(h, "ls -A "+dir)
	c.equal("files", len(strings.Fields(kept)), 3)
	c.on(h, fmt.Sprintf(`cp -a %[1]s /root/keep; mount -t tmpfs -o size=24K tmpfs %[1]s
for f in /root/keep/*; do touch %[1]s/$(basename $f); done`, dir))
	c.contains(c.on(h, "/usr/local/bin/etcd-backup 2>&1 || echo refused"), "KiB free", "refused")
	c.equal("files on a full disk", c.on(h, "ls -A "+dir), kept)
	c.on(h, "umount "+dir)

	c.vars["etcd_backup_schedule"] = `""`
	c.ok("apply")
	c.equal("what is left", c.on(h, "ls /etc/systemd/system/etcd-backup* 2>/dev/null || ls -A "+dir), kept)
	c.isIdempotent()

	// This inventory has no ip, so the address of a host that is down is unknown.
	c.check(h.Kill(c.Context()))
	c.ok("plan -T 2", "The plan is partial")
	c.exits(3, "status -T 2", "is unreachable")
	c.exits(1, "plan -T 2 --prune", "cannot tell which member")
}

func backUpTheLargerCluster(c *cluster) {
	members, stray := c.hosts[:2], c.hosts[2]
	c.setEtcd(stray)
	c.deploy()
	c.ok("backup -o stray.db")
	c.ok("restore stray.db --yes")
	c.setEtcd(members...)
	c.ok("apply")

	c.setEtcd(stray, members[0], members[1])
	saved := decode[struct {
		ClusterID string `json:"cluster_id"`
	}](c, c.ok("backup -o real.db --format json").stdout)
	c.equal("the backup's cluster", saved.ClusterID, fmt.Sprintf("%x", c.members(mainPort, members...).Header.ClusterID))
	c.exits(3, "status", stray.Name+" runs the cluster")

	c.setEtcd(stray, members[0])
	c.exits(1, "backup -o unclear.db", "unclear", stray.Name, members[0].Name)
}
