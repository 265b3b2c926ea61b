//go:build e2e

package e2e

import (
	"os"
	"syscall"
)

// finishInterruptedRuns covers the lock, Ctrl-C, a kill at each step of a join, and a joiner that never starts.
func finishInterruptedRuns(c *cluster) {
	a, b := c.hosts[0], c.hosts[1]
	c.setEtcd(a)
	c.killAt("start etcd1 ...", "apply")
	c.ok("apply")

	c.setEtcd(c.hosts...)
	c.hostVars[b] = `etcd_extra_vars="{'log-outputs': '/sometimes/etcd.log'}"`
	c.exits(1, "apply", "sometimes")
	c.etcdctl(mainPort, c.hosts[:1], "put", "still", "writable")
	c.exits(3, "status", "is a learner")
	delete(c.hostVars, b)
	c.underWrites("kills during a join", c.hosts, func() {
		for _, step := range []string{
			"promote etcd2 to a voter ...", "add etcd3 as a learner took", "start etcd3 ...", "promote etcd3 to a voter ...",
		} {
			c.killAt(step, "apply")
		}
		c.ok("apply")
	})

	c.vars["etcd_snapshot_count"] = "999"
	c.underWrites("Ctrl-C during a rollout", c.hosts, func() {
		paused, log := c.signalAt("restart etcd", syscall.SIGSTOP, "apply")
		c.exits(1, "apply", "locked by `etcdspray apply`")
		c.check(paused.Process.Signal(os.Interrupt))
		c.check(paused.Process.Signal(syscall.SIGCONT))
		var last string
		for log.Scan() {
			last = log.Text()
		}
		_ = paused.Wait()
		c.equal("exit code", paused.ProcessState.ExitCode(), 1)
		c.contains(last, "interrupted")
		c.hasVoters(c.hosts...)
		c.ok("apply")
	})
	c.runs("snapshot-count", "999", c.hosts...)
	c.isIdempotent()
}

// awaitLateElection meets members that run and have no leader yet, as they do for some seconds after a loss of power.
func awaitLateElection(c *cluster) {
	const peers = " INPUT -p tcp --dport 2380 -j REJECT --reject-with tcp-reset"
	c.deploy()
	c.eachHost("iptables -I" + peers)
	c.eventually("the members lose their leader", func() bool { return c.run("status").code != 0 })
	c.restartsNothing(func() {
		c.exits(3, "plan --detailed-exitcode", "check that they reach each other's peer ports")
		c.repairAt("wait until etcd has quorum", "apply", func() { c.eachHost("iptables -D" + peers) })
	})
	c.isHealthy(c.hosts...)
}
