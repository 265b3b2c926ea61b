//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// changeMembership takes both clusters through scaling up, a changed setting, replacement and removal, under writes.
func changeMembership(c *cluster) {
	a, b, d, spare := c.hosts[0], c.hosts[1], c.hosts[2], c.hosts[3]
	three := c.hosts[:3]
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.setEtcd(a)
	c.ok("apply")
	id := c.members(mainPort, a).Header.ClusterID
	ca := c.ca(a)

	c.vars["etcd_snapshot_count"] = "4321"
	c.changesNothing(func() { c.exits(1, "apply", "would cost quorum", "--allow-downtime") })

	c.setEtcd(three...)
	c.underWrites("grow from 1 to 3, and reconfigure", three, func() { c.ok("apply") })
	c.runs("snapshot-count", "4321", three...)
	c.isIdempotent()

	c.setEtcd(d, a, b)
	c.isIdempotent()
	c.changesNothing(func() {
		c.ok("member remove --check "+b.Name, "remove the member")
		c.ok("member replace --check "+b.Name, "as a learner")
		c.ok("reset --check", "move its data aside")
		c.ok("defrag --check", "defragment")
	})
	c.hasVoters(three...)

	c.underWrites("a value that etcd rejects", three, func() { rollBackRejectedValue(c) })

	c.check(a.Wipe(c.Context()))
	c.setEtcd(three...)
	c.changesNothing(func() { c.exits(1, "apply", "its data is gone", "member replace "+a.Name) })
	c.exits(3, "status", "has lost its data", "member replace")
	c.underWrites("replace the wiped first host", []*lab.Host{b, d, a}, func() { c.ok("member replace --yes " + a.Name) })
	c.equal("the CA", c.ca(a), ca)

	c.check(a.Kill(c.Context()))
	c.exits(1, "apply", "--limit '!"+a.Name+"'")
	c.ok("plan", "The plan is partial")
	c.underWrites("remove it while it is unreachable", []*lab.Host{b, d}, func() { c.ok("member remove --yes " + a.Name) })

	c.setEtcd(spare, b, d)
	c.underWrites("add a new member ahead of the others", []*lab.Host{b, d, spare}, func() { c.ok("apply") })
	c.setEtcd(spare, b)
	c.groups[retiredGroup] = []*lab.Host{d}
	c.changesNothing(func() { c.ok("apply", "the inventory does not list these members", "use an odd number") })
	c.underWrites("prune", []*lab.Host{b, spare}, func() {
		// From here on, neither the groups nor the main cluster's member list lead to the host.
		c.killAfter("apply --prune", "remove the member")
		c.ok("plan", "the removal of "+d.Name+" was cut short")
		c.exits(3, "status", "etcdspray member remove "+d.Name+" --yes")
		c.ok("member remove --yes " + d.Name)
	})
	c.isCleared(d, "/var/lib/etcd")
	c.equal("what runs on the pruned host", c.on(d, "pgrep -x etcd || ls -d /var/lib/etcd*.aside-*/member/wal | wc -l"), "2")
	c.equal("cluster ID", c.members(mainPort, b).Header.ClusterID, id)
	c.isIdempotent()

	c.vars["etcd_events_cluster_enabled"] = "false"
	c.changesNothing(func() { c.ok("apply", "the events cluster stays") })
	c.underWrites("remove the events cluster", []*lab.Host{b, spare}, func() { c.ok("apply --prune") })
	for _, h := range []*lab.Host{b, spare} {
		counts := c.on(h, "pgrep -c -x etcd; ls -d /var/lib/etcd-events.aside-*/member/wal | wc -l")
		c.equal("processes and old data on "+h.Name, counts, "1\n1")
	}
	c.isIdempotent()

	c.exits(2, "reset", "needs --yes")
	c.ok("reset --yes")
	left := c.on(b, "pgrep -x etcd || LC_ALL=C ls -d /var/lib/etcd*/member | sed 's/aside-.*/aside/'")
	c.equal("what is left", left, "/var/lib/etcd-events.aside\n/var/lib/etcd.aside")
}

func rollBackRejectedValue(c *cluster) {
	c.vars["etcd_extra_vars"] = "{ETCD_LOG_OUTPUTS: /sometimes/etcd.log}"
	first := c.changes("plan")[0].Host
	before := c.hostState()
	c.exits(1, "apply", "sometimes", "was rolled back")
	after := c.hostState()
	delete(before, first)
	delete(after, first)
	c.equal("the other hosts", after, before)
	delete(c.vars, "etcd_extra_vars")
	c.isIdempotent()
}

// refuseMemberOfAnotherCluster meets a host that runs a cluster of its own, and one that comes back with another address.
func refuseMemberOfAnotherCluster(c *cluster) {
	a, b, foreign := c.hosts[0], c.hosts[1], c.hosts[2]
	c.setEtcd(foreign)
	c.ok("apply")
	c.setEtcd(a, b)
	c.ok("apply")
	c.setEtcd(foreign, a, b)
	c.changesNothing(func() { c.exits(1, "apply", foreign.Name+" runs another etcd cluster", "member replace") })
	c.exits(3, "status", "runs the cluster")
	c.underWrites("replace the member of another cluster", c.hosts, func() { c.ok("member replace --yes " + foreign.Name) })
	c.isIdempotent()

	c.check(b.Wipe(c.Context()))
	moved := &lab.Host{Name: b.Name, IP: secondAddress(b), Root: b.Root}
	c.on(b, fmt.Sprintf("ip address add %s/24 dev eth0", moved.IP))
	c.hostVars[b] = "ip=" + moved.IP
	c.underWrites("replace a readdressed host", []*lab.Host{a, moved, foreign}, func() { c.ok("member replace --yes " + b.Name) })

	// The binary on disk, the one that runs and the one that is wanted are three things.
	c.on(a, "rm /usr/local/bin/etcd; printf '\\177ELF' >/usr/local/bin/etcd; chmod +x /usr/local/bin/etcd")
	running := c.eachHost(processesScript)
	if changes := c.changes("apply"); len(changes) == 0 || slices.ContainsFunc(changes, func(ch change) bool { return ch.Disruptive }) {
		c.Fatalf("the binary should be put back with no restart: %v", changes)
	}
	c.equal("processes", c.eachHost(processesScript), running)
	c.contains(c.on(a, "/usr/local/bin/etcd --version"), lab.DefaultEtcd)
	c.isIdempotent()
}

// askBeforeLaterRestarts starts a stopped cluster under an inventory that also drops a member.
func askBeforeLaterRestarts(c *cluster) {
	c.deploy()
	for _, h := range c.hosts {
		c.on(h, "systemctl kill -s KILL etcd; systemctl stop etcd")
	}
	c.setEtcd(c.hosts[:2]...)
	c.on(c.hosts[2], "systemctl start --no-block etcd")
	r := c.onTerminal("apply --prune", "y\nn\n")
	c.equal("questions", strings.Count(r.stdout, "Go on?"), 2)
	c.contains(r.stdout, "remove the member", "the rest was not done")
	c.hasVoters(c.hosts...)
}
