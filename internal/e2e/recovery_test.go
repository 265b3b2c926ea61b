//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// stayDownWithoutData reboots with two of the three disks failing to mount, after a write that the third member missed.
func stayDownWithoutData(c *cluster) {
	lagging, unlucky := c.hosts[2], c.hosts[:2]
	const mount = "mount --bind /srv/disk /var/lib/etcd"
	for _, h := range unlucky {
		c.on(h, "mkdir /srv/disk /var/lib/etcd; echo 'none /var/lib/etcd nosuchfs nofail 0 0' >>/etc/fstab")
	}
	c.setEtcd(c.hosts...)
	c.untouched(func() { c.exits(1, "apply", "is not mounted") })
	for _, h := range unlucky {
		c.on(h, mount)
	}
	c.deploy()

	// A member from before the check gets it without a restart.
	c.on(unlucky[0], `systemctl stop 'etcd-data-check.*'
find /etc/systemd/system /usr/local/bin -name 'etcd-data-check*' -delete -o -name etcdspray.conf -delete; systemctl daemon-reload`)
	c.restartsNothing(func() { c.ok("apply", "without its data") })
	c.settled()

	c.check(lagging.Kill(c.Context()))
	c.isHealthy(unlucky...)
	c.etcdctl(mainPort, unlucky, "put", "state", "acknowledged")
	for _, h := range unlucky {
		c.check(h.Kill(c.Context()))
	}
	for _, h := range c.hosts {
		c.check(h.Boot(c.Context()))
	}
	for _, h := range unlucky {
		c.refusesToStart(h)
	}
	c.eventually("the third member runs", func() bool { return c.on(lagging, "pgrep -x etcd || :") != "" })
	c.lacks(c.exits(3, "status", "is not mounted").stdout, "member replace")
	c.exits(1, "apply", "is not mounted")
	c.exits(1, "restore --yes --from-member "+lagging.Name, "is not mounted")
	for _, h := range unlucky {
		c.equal("what is under the mount on "+h.Name, c.on(h, "ls /var/lib/etcd; "+mount), "")
	}
	c.isHealthy(c.hosts...)
	c.equal("state", c.value(mainPort, "state", lagging), "acknowledged")
	c.settled()

	c.on(lagging, "journalctl --rotate --vacuum-time=1s 2>/dev/null; rm -r /var/lib/etcd/member; pkill -9 -x etcd || :")
	c.refusesToStart(lagging)
	c.equal("the data directory", c.on(lagging, "sleep 3; ls /var/lib/etcd"), "")
	c.ok("member replace --yes " + lagging.Name)
	c.hasVoters(c.hosts...)
	c.settled()
}

func (c *cluster) refusesToStart(h *lab.Host) {
	c.Helper()
	c.eventually("the start is refused", func() bool {
		return strings.Contains(c.on(h, "journalctl -b -o cat"), "its data is missing")
	})
}

func restoreUnderWrites(c *cluster) {
	c.deploy()
	c.etcdctl(mainPort, c.hosts, "put", "state", "saved")
	c.ok("backup -o saved.db")
	ctx, stop := context.WithCancel(c.Context())
	defer stop()
	for _, h := range c.hosts {
		client := c.client(mainPort, []*lab.Host{h})
		go func() {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				attempt, cancel := context.WithTimeout(ctx, time.Second)
				_, _ = client.Put(attempt, "busy", "writing")
				cancel()
			}
		}()
	}
	for range 3 {
		c.ok("restore saved.db --yes")
	}
	stop()
	c.hasVoters(c.hosts...)
	c.equal("state", c.value(mainPort, "state", c.hosts...), "saved")
	c.settled()
}

func refuseSurvivorThatIsBehind(c *cluster) {
	ahead, behind := c.hosts[:2], c.hosts[2]
	c.deploy()
	c.etcdctl(mainPort, c.hosts, "put", "state", "old")
	start := c.stopMember(behind)
	c.isHealthy(ahead...)
	c.etcdctl(mainPort, ahead, "put", "state", "new")
	for _, h := range ahead {
		c.stopMember(h)
	}
	start()
	c.eventually("the survivor runs", func() bool { return c.on(behind, "pgrep -x etcd || :") != "" })
	c.untouched(func() {
		c.exits(1, "restore --yes --from-member "+behind.Name, "is ahead of "+behind.Name, "--discard-newer")
		c.ok("restore --check --discard-newer --from-member "+behind.Name, "will be lost")
	})
	c.ok("restore --yes --discard-newer --from-member " + behind.Name)
	c.hasVoters(c.hosts...)
	c.equal("state", c.value(mainPort, "state", c.hosts...), "old")
	c.settled()
}

func preferTheRealCluster(c *cluster) {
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

// corrupt changes a value in a stopped member's database.
func (c *cluster) corrupt(h *lab.Host, old, replacement string) {
	db, err := bbolt.Open(h.Root+"/var/lib/etcd/member/snap/db", 0o600, nil)
	c.check(err)
	c.check(db.Update(func(tx *bbolt.Tx) error {
		keys := tx.Bucket([]byte("key"))
		revision, record := keys.Cursor().Last()
		return keys.Put(revision, bytes.Replace(record, []byte(old), []byte(replacement), 1))
	}))
	c.check(db.Close())
}

func replaceCorruptMember(c *cluster) {
	victim := c.hosts[0]
	c.vars["etcd_experimental_initial_corrupt_check"] = "false"
	c.vars["etcd_extra_vars"] = "{corrupt-check-time: 2s}"
	c.deploy()
	c.etcdctl(mainPort, c.hosts, "put", "state", "is-sound")
	c.equal("state", c.value(mainPort, "state", victim), "is-sound")
	start := c.stopMember(victim)
	c.corrupt(victim, "is-sound", "is-wrong")
	start()
	c.eventually("the alarm is on", func() bool {
		return strings.Contains(c.tryEtcdctl(mainPort, c.hosts[1:], "alarm", "list").stdout, "CORRUPT")
	})
	c.exits(3, "status", "CORRUPT", "member replace etcd1 --yes")
	c.ok("backup -o alarmed.db")
	c.lacks(c.read("alarmed.db"), "is-wrong")

	c.ok("member replace --yes etcd1")
	c.etcdctl(mainPort, c.hosts, "put", "after", "the replacement")
	c.ok("restore alarmed.db --yes")
	c.etcdctl(mainPort, c.hosts, "put", "after", "the restore")
	c.equal("state", c.value(mainPort, "state", victim), "is-sound")
	c.ok("status")

	c.stopMember(victim)
	c.on(victim, "dd if=/dev/urandom of=/var/lib/etcd/member/snap/db bs=4k count=4 conv=notrunc 2>/dev/null")
	c.exits(1, "apply", "member replace")
	c.exits(3, "status", "its database is damaged", "member replace etcd1 --yes")
}

// fill writes some megabytes.
func (c *cluster) fill(megabytes int, hosts ...*lab.Host) {
	client := c.client(mainPort, hosts)
	value := strings.Repeat("x", 1<<20)
	for i := range megabytes {
		c.eventually("a write is acknowledged", func() bool {
			_, err := client.Put(c.Context(), fmt.Sprint("big-", i), value)
			return err == nil
		})
	}
	c.check(client.Close())
}

// measureTheRightDisk keeps the data where the inventory no longer says, on a disk with no room for a copy.
func measureTheRightDisk(c *cluster) {
	survivor := c.hosts[0]
	c.on(survivor, "mkdir /srv/etcd; mount -t tmpfs -o size=600M tmpfs /srv/etcd")
	c.vars["etcd_data_dir"] = "/srv/etcd"
	c.deploy()
	delete(c.vars, "etcd_data_dir")
	c.on(survivor, "fallocate -l $(($(df --output=avail /srv/etcd | tail -n 1) - 20000))K /srv/etcd/ballast")
	c.exits(3, "status", "the disk with /srv/etcd on "+survivor.Name+" has only")
	c.on(survivor, "rm /srv/etcd/ballast")

	c.fill(80, c.hosts...)
	c.check(c.hosts[1].Kill(c.Context()))
	c.restartsNothing(func() { c.exits(1, "restore -T 2 --yes --from-member "+survivor.Name, "KiB are needed") })
	c.on(survivor, "mount -o remount,size=1500M /srv/etcd")
	c.ok("restore -T 2 --yes --from-member " + survivor.Name)
	c.equal("the last value's size", len(c.value(mainPort, "big-79", survivor)), 1<<20)
}

// recoverLargeDatabase has more data than etcd's default quota allows.
func recoverLargeDatabase(c *cluster) {
	survivor := c.hosts[0]
	c.vars["etcd_quota_backend_bytes"] = "4294967296"
	c.vars["etcd_snapshot_count"] = "100"
	c.vars["etcd_extra_vars"] = "{snapshot-catchup-entries: 10, unsafe-no-fsync: true}"
	c.setEtcd(survivor)
	c.deploy()
	c.fill(2100, survivor)
	c.setEtcd(c.hosts...)
	c.ok("apply")
	c.check(c.hosts[1].Kill(c.Context()))
	c.ok("restore -T 2 --yes --from-member " + survivor.Name)
	c.etcdctl(mainPort, c.hosts[:1], "put", "still", "writable")
	c.equal("the last value's size", len(c.value(mainPort, "big-2099", survivor)), 1<<20)
	c.on(survivor, "systemctl stop etcd; rm -r /var/lib/etcd*")
}

func refuseResetOfAPart(c *cluster) {
	c.deploy()
	c.setEtcd(c.hosts[:2]...)
	c.untouched(func() { c.exits(1, "reset --yes", "etcd3 is a member", c.hosts[2].IP) })
	c.hasVoters(c.hosts...)
}

func refuseAnotherCluster(c *cluster) {
	staging, production := c.hosts[0], c.hosts[1]
	c.setEtcd(staging)
	c.deploy()
	c.ok("backup -o unlabelled.db")
	c.vars["etcdspray_cluster_label"] = "staging"
	c.restartsNothing(func() { c.ok("apply") })
	c.ok("backup -o staging.db")

	c.setEtcd(production)
	c.vars["etcdspray_cluster_label"] = "production"
	c.ok("apply")
	clusterID := func(h *lab.Host) string { return fmt.Sprintf("%x", c.members(mainPort, h).Header.ClusterID) }
	ids := []string{clusterID(staging), clusterID(production)}
	c.untouched(func() {
		c.exits(1, "restore staging.db --yes", "labelled staging")
		question, _, _ := strings.Cut(c.onTerminal("restore unlabelled.db", "n\n").stdout, "Go on?")
		c.contains(question,
			"the snapshot: cluster "+ids[0]+", revision 1, taken", "ago)", "the live cluster: cluster "+ids[1], "of another cluster")

		c.setEtcd(staging)
		for _, command := range []string{"apply", "reset --yes", "backup -o wrong.db", "restore unlabelled.db --yes"} {
			c.exits(1, command, "labelled staging", "is production")
		}
		c.exits(3, "status", "labelled staging")
	})
}
