//go:build e2e

package e2e

import (
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// stayDownWithoutData reboots with two of the three disks failing to mount, after a write that the third member missed.
func stayDownWithoutData(c *cluster) {
	lagging, unmounted := c.hosts[2], c.hosts[:2]
	const mount = "mount --bind /srv/disk /var/lib/etcd"
	for _, h := range unmounted {
		c.on(h, "mkdir /srv/disk /var/lib/etcd; echo 'none /var/lib/etcd nosuchfs nofail 0 0' >>/etc/fstab")
	}
	c.setEtcd(c.hosts...)
	c.changesNothing(func() { c.exits(1, "apply", "is not mounted") })
	for _, h := range unmounted {
		c.on(h, mount)
	}
	c.deploy()

	// A member from before the check gets it without a restart.
	c.on(unmounted[0], `systemctl stop 'etcd-data-check.*'
find /etc/systemd/system /usr/local/bin -name 'etcd-data-check*' -delete -o -name etcdspray.conf -delete; systemctl daemon-reload`)
	c.restartsNothing(func() { c.ok("apply", "from starting without data") })
	c.isIdempotent()

	c.check(lagging.Kill(c.Context()))
	c.isHealthy(unmounted...)
	c.etcdctl(mainPort, unmounted, "put", "state", "acknowledged")
	for _, h := range unmounted {
		c.check(h.Kill(c.Context()))
	}
	for _, h := range c.hosts {
		c.check(h.Boot(c.Context()))
	}
	for _, h := range unmounted {
		c.refusesToStart(h)
	}
	c.eventually("the third member runs", func() bool { return c.on(lagging, "pgrep -x etcd || :") != "" })
	c.lacks(c.exits(3, "status", "is not mounted").stdout, "member replace")
	c.exits(1, "apply", "is not mounted")
	c.exits(1, "restore --yes --from-member "+lagging.Name, "is not mounted")
	for _, h := range unmounted {
		c.equal("what is under the mount on "+h.Name, c.on(h, "ls /var/lib/etcd; "+mount), "")
	}
	c.isHealthy(c.hosts...)
	c.equal("state", c.value(mainPort, "state", lagging), "acknowledged")
	c.isIdempotent()

	c.on(lagging, "journalctl --rotate --vacuum-time=1s 2>/dev/null; rm -r /var/lib/etcd/member; pkill -9 -x etcd || :")
	c.refusesToStart(lagging)
	c.equal("the data directory", c.on(lagging, "sleep 3; ls /var/lib/etcd"), "")
	c.ok("member replace --yes " + lagging.Name)
	c.hasVoters(c.hosts...)
	c.isIdempotent()
}

func (c *cluster) refusesToStart(h *lab.Host) {
	c.Helper()
	c.eventually("the start is refused", func() bool {
		return strings.Contains(c.on(h, "journalctl -b -o cat"), "its data is missing")
	})
}

func replaceCorruptMember(c *cluster) {
	target := c.hosts[0]
	c.vars["etcd_experimental_initial_corrupt_check"] = "false"
	c.vars["etcd_extra_vars"] = "{corrupt-check-time: 2s}"
	c.deploy()
	c.etcdctl(mainPort, c.hosts, "put", "state", "is-sound")
	c.equal("state", c.value(mainPort, "state", target), "is-sound")
	start := c.stopMember(target)
	c.corrupt(target, "is-sound", "is-wrong")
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
	c.equal("state", c.value(mainPort, "state", target), "is-sound")
	c.ok("status")

	c.stopMember(target)
	c.on(target, "dd if=/dev/urandom of=/var/lib/etcd/member/snap/db bs=4k count=4 conv=notrunc 2>/dev/null")
	c.exits(1, "apply", "member replace")
	c.exits(3, "status", "its database is damaged", "member replace etcd1 --yes")
}

// surviveFullQuotaAndDisk keeps the data on a small disk of its own.
func surviveFullQuotaAndDisk(c *cluster) {
	for _, h := range c.hosts {
		c.on(h, "mkdir /var/lib/etcd; mount -t tmpfs -o size=500M tmpfs /var/lib/etcd")
	}
	c.vars["etcd_quota_backend_bytes"] = "8000000"
	c.setEtcd(c.hosts...)
	c.ok("apply")
	client := c.client(mainPort, c.hosts)
	big := strings.Repeat("x", 500_000)
	c.eventually("the quota is full", func() bool {
		_, err := client.Put(c.Context(), "big", big)
		return err != nil && strings.Contains(err.Error(), "space exceeded")
	})
	c.check(client.Close())
	c.exits(3, "status", "NOSPACE", "etcdspray defrag")
	c.ok("defrag")
	c.etcdctl(mainPort, c.hosts, "put", "state", "saved")
	c.equal("the big value's size", len(c.value(mainPort, "big", c.hosts...)), len(big))
	c.ok("status")
	c.underWrites("defragment", c.hosts, func() { c.ok("defrag") })
	c.changesNothing(func() { c.exits(1, "apply -e etcd_quota_backend_bytes=400000", "would stop all writes") })

	// A snapshot by etcdctl has no metadata file.
	c.etcdctl(mainPort, c.hosts[:1], "snapshot", "save", c.path("plain.db"))
	c.etcdctl(mainPort, c.hosts, "put", "state", "later")
	last := c.hosts[2]
	c.on(last, "fallocate -l $(($(df --output=avail /var/lib/etcd | tail -n 1) - 20000))K /var/lib/etcd/filler")
	c.exits(3, "status", "the disk with /var/lib/etcd on "+last.Name+" has only")
	running := c.eachHost(processesScript)
	c.exits(1, "restore plain.db --yes", last.Name, "KiB free")
	c.equal("processes", c.eachHost(processesScript), running)
	c.equal("state", c.value(mainPort, "state", last), "later")
	c.on(last, "rm /var/lib/etcd/filler")
	c.ok("restore plain.db --yes")
	c.equal("state", c.value(mainPort, "state", last), "saved")
	c.equal("old data", c.on(last, "ls -d /var/lib/etcd/aside-*/member/wal | wc -l"), "1")
	c.isIdempotent()
}

// checkSpaceOfActualDataDir keeps the data where the inventory no longer says, on a disk with no room for a copy.
func checkSpaceOfActualDataDir(c *cluster) {
	survivor := c.hosts[0]
	c.on(survivor, "mkdir /srv/etcd; mount -t tmpfs -o size=600M tmpfs /srv/etcd")
	c.vars["etcd_data_dir"] = "/srv/etcd"
	c.deploy()
	delete(c.vars, "etcd_data_dir")
	c.on(survivor, "fallocate -l $(($(df --output=avail /srv/etcd | tail -n 1) - 20000))K /srv/etcd/filler")
	c.exits(3, "status", "the disk with /srv/etcd on "+survivor.Name+" has only")
	c.on(survivor, "rm /srv/etcd/filler")

	c.fill(80, c.hosts...)
	c.check(c.hosts[1].Kill(c.Context()))
	c.restartsNothing(func() { c.exits(1, "restore -T 2 --yes --from-member "+survivor.Name, "KiB are needed") })
	c.on(survivor, "mount -o remount,size=1500M /srv/etcd")
	c.ok("restore -T 2 --yes --from-member " + survivor.Name)
	c.equal("the last value's size", len(c.value(mainPort, "big-79", survivor)), 1<<20)
}
