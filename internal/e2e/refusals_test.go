//go:build e2e

package e2e

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// refuseBeforeAnyChange gives each fault one error, and then shows the log of an etcd that does not start.
func refuseBeforeAnyChange(c *cluster) {
	c.setEtcd(c.hosts...)
	last := c.hosts[2]
	refused := func(code int, args string, says ...string) {
		c.Helper()
		c.untouched(func() { c.equal("errors", strings.Count(c.exits(code, args, says...).stderr, "ERROR"), 1) })
	}
	refused(2, "apply -e etcd_deployment_type=podman", "must be one of host, docker, kubeadm")
	refused(1, "apply -e etcd_binary_checksum=sha256:"+strings.Repeat("0", 64), "its checksum is", "etcd_binary_checksum")
	refused(1, "apply -e etcd_deployment_type=docker -e container_manager=docker", "no Docker answers")
	refused(1, "apply --limit "+last.Name, "starts with all its members")

	c.check(last.Disconnect(c.Context()))
	refused(1, "apply -T 2", last.Name, "unreachable")
	c.check(last.Connect(c.Context()))

	c.hostVars[last] = "ansible_user=nobody"
	refused(1, "apply", last.Name, "nobody")
	delete(c.hostVars, last)

	c.on(last, "mv /usr/bin/sudo /root/")
	refused(1, "apply", last.Name, "sudo")
	c.on(last, "mv /root/sudo /usr/bin/")

	c.on(last, "systemd-run -q --unit squatter systemd-socket-activate -l 2380 true; until ss -ltn | grep -q :2380; do sleep 0.1; done")
	refused(1, "apply", last.Name, "port 2380")
	c.on(last, "systemctl stop squatter")

	c.vars["etcd_extra_vars"] = "{log-outputs: /sometimes/etcd.log}"
	c.exits(1, "apply", "its last log lines", "sometimes")
	delete(c.vars, "etcd_extra_vars")
	c.ok("apply")
	c.hasVoters(c.hosts...)
	c.settled()
}

// signalAt starts etcdspray and signals it when it logs a text. It returns the rest of the log.
func (c *cluster) signalAt(text string, signal os.Signal, args string) (*exec.Cmd, *bufio.Scanner) {
	c.Helper()
	cmd := c.command(append(strings.Fields(args), "-v")...)
	stderr, err := cmd.StderrPipe()
	c.check(err)
	c.check(cmd.Start())
	var log strings.Builder
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		log.WriteString(lines.Text() + "\n")
		if strings.Contains(lines.Text(), text) {
			c.check(cmd.Process.Signal(signal))
			return cmd, lines
		}
	}
	c.Fatalf("etcdspray %s ended without logging %q:\n%s", args, text, &log)
	return nil, nil
}

func (c *cluster) killAt(text, args string) {
	c.Helper()
	cmd, _ := c.signalAt(text, os.Kill, args)
	_ = cmd.Wait()
}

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
	c.settled()
}
