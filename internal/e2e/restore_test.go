//go:build e2e

package e2e

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// recoverData restores a backup in place, and then loses two of the three hosts.
func recoverData(c *cluster) {
	survivor := c.hosts[2]
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.setEtcd(c.hosts...)
	c.ok("apply")
	for _, port := range c.ports() {
		c.etcdctl(port, c.hosts, "put", "state", "saved")
	}
	c.ok("backup -o main.db")
	c.ok("backup --events -o events.db")
	info, err := os.Stat(c.path("main.db"))
	c.check(err)
	c.equal("mode", info.Mode().Perm(), os.FileMode(0o600))
	c.check(c.lab.Command(c.Context(), c.lab.Tool("etcdutl"), "snapshot", "status", c.path("main.db")).Run())
	for _, port := range c.ports() {
		c.etcdctl(port, c.hosts, "put", "state", "later")
	}

	c.write("cut.db", c.read("main.db")[:8192])
	c.changesNothing(func() {
		c.exits(2, "restore cut.db --yes", "cut short")
		c.exits(2, "restore events.db --yes", "--events")
		c.exits(1, "restore --yes --from-member "+survivor.Name, "has quorum")
		c.ok("restore main.db --check", "on the restored data")
	})
	before := c.revision(survivor)
	c.killAt("on the restored data ...", "restore main.db --yes")
	c.exits(1, "apply", "restore of etcd was cut short")
	c.ok("restore main.db --yes")
	c.hasVoters(c.hosts...)
	c.equal("main and events", c.value(mainPort, "state", survivor)+c.value(eventsPort, "state", survivor), "savedlater")
	if after := c.revision(survivor); after < before+1e9/2 {
		c.Fatalf("the revision went from %d to %d", before, after)
	}
	c.ok("restore events.db --events --yes")
	c.equal("events", c.value(eventsPort, "state", survivor), "saved")
	c.isIdempotent()

	for _, port := range c.ports() {
		c.etcdctl(port, c.hosts[2:], "put", "state", "last")
	}
	c.check(c.hosts[0].Wipe(c.Context()))
	c.check(c.hosts[1].Kill(c.Context()))
	c.eventually("status sees the loss", func() bool { return strings.Contains(c.run("status").stdout, "quorum is lost") })
	c.exits(3, "status", "on "+survivor.Name+" is furthest ahead", "restore --from-member")
	c.check(c.hosts[1].Wipe(c.Context()))
	c.changesNothing(func() { c.exits(1, "apply", "quorum is lost") })
	c.ok("restore --yes --from-member " + survivor.Name)
	c.hasVoters(c.hosts...)
	c.equal("main and events", c.value(mainPort, "state", c.hosts[0])+c.value(eventsPort, "state", c.hosts[0]), "lastlast")
	c.ok("status")
	c.isIdempotent()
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
	c.isIdempotent()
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
	c.changesNothing(func() {
		c.exits(1, "restore --yes --from-member "+behind.Name, "is ahead of "+behind.Name, "--discard-newer")
		c.ok("restore --check --discard-newer --from-member "+behind.Name, "will be lost")
	})
	c.ok("restore --yes --discard-newer --from-member " + behind.Name)
	c.hasVoters(c.hosts...)
	c.equal("state", c.value(mainPort, "state", c.hosts...), "old")
	c.isIdempotent()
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

// distinguishUnreachableFromDown stops sshd, and nothing else, under an inventory without ip.
func distinguishUnreachableFromDown(c *cluster) {
	a, others := c.hosts[0], c.hosts[1:]
	inventory := []string{"[etcd]"}
	for _, h := range c.hosts {
		inventory = append(inventory, h.Name+" ansible_host="+h.IP)
	}
	c.write("inventory/hosts.ini", strings.Join(inventory, "\n"))
	c.ok("apply")
	c.ok("backup -o old.db")
	id := c.members(mainPort, a).Header.ClusterID

	c.on(others[0], "systemctl stop ssh")
	c.lacks(c.exits(3, "status", others[0].Name, "refused").stdout, "member remove", "member replace")
	c.lacks(c.exits(3, "plan --detailed-exitcode", "partial", others[0].Name).stdout, "No changes")
	c.equal("partial", decode[struct{ Partial bool }](c, c.ok("plan --format json").stdout).Partial, true)

	c.on(others[1], "systemctl stop ssh")
	c.changesNothing(func() {
		c.exits(1, "restore old.db --yes", "two clusters")
		c.exits(1, "restore --yes --from-member "+a.Name, "has quorum")
	})

	// Only their peer ports show that the others live on.
	c.on(a, "systemctl stop etcd; iptables -A OUTPUT -p tcp --dport 2379 ! -d 127.0.0.1 -j REJECT")
	c.exits(1, "restore old.db --yes", "two clusters")
	c.exits(1, "restore --yes --from-member "+a.Name, "two clusters")
	c.on(a, "iptables -F OUTPUT; systemctl start etcd")
	c.equal("cluster ID", c.members(mainPort, a).Header.ClusterID, id)
	c.hasVoters(c.hosts...)

	// Once they are off, a recovery goes on. When they come back all the same, nothing guesses which cluster is meant.
	for _, h := range others {
		c.check(h.Kill(c.Context()))
	}
	c.ok("restore -T 2 --yes --from-member "+a.Name, "must stay off")
	for _, h := range others {
		c.check(h.Boot(c.Context()))
	}
	c.isHealthy(others...)
	c.exits(1, "backup -o which.db", "unclear", "on "+a.Name+", at revision", others[0].Name+" and "+others[1].Name)
	c.changesNothing(func() { c.exits(1, "member replace --yes "+a.Name, "unclear") })
	for _, h := range others {
		c.on(h, "systemctl stop etcd")
	}
	for _, h := range others {
		c.ok("member replace --yes " + h.Name)
	}
	c.hasVoters(c.hosts...)
}
