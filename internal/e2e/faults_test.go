//go:build e2e

package e2e

import (
	"os"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// fault runs a trial's job while something goes wrong, and mends what it broke outside the product.
type fault struct {
	name    string
	inflict func(t *trial, victim *lab.Host) result
}

func faults() []fault {
	atStep, atRandom := fault{"kill at a step boundary", killAtStep}, fault{"kill at a random moment", killAtRandom}
	return []fault{
		atStep, {"cut an SSH connection", cutSSH}, atRandom, {"kill a member", killMember}, atStep,
		{"two runs at once", runTwice}, atStep, {"fill a disk", fillDisk}, atRandom, atStep, {"partition a member", partitionMember},
	}
}

func (t *trial) anyStep() int { return 1 + t.random.IntN(t.steps) }

func killAtStep(t *trial, _ *lab.Host) result {
	return t.disturbed(t.anyStep(), func(p *os.Process) { _ = p.Kill() })
}

func killAtRandom(t *trial, _ *lab.Host) result {
	delay := time.Duration(t.random.IntN(1500)) * time.Millisecond
	return t.disturbed(t.anyStep(), func(p *os.Process) { time.AfterFunc(delay, func() { _ = p.Kill() }) })
}

func cutSSH(t *trial, victim *lab.Host) result {
	return t.disturbed(t.anyStep(), func(*os.Process) { t.on(victim, "kill -9 $(pgrep -u "+lab.User+" -x sshd) || :") })
}

func killMember(t *trial, victim *lab.Host) result {
	return t.disturbed(t.anyStep(), func(*os.Process) { t.on(victim, "kill -9 $(pgrep -x etcd) || :") })
}

func fillDisk(t *trial, victim *lab.Host) result {
	defer t.on(victim, "rm -f /srv/disk/ballast")
	return t.disturbed(t.anyStep(), func(*os.Process) {
		t.on(victim, "fallocate -l $(df --output=avail /srv/disk | tail -n 1 | tr -d ' ')K /srv/disk/ballast || :")
	})
}

func runTwice(t *trial, _ *lab.Host) result {
	cmd, second := t.command(strings.Fields(t.operation.command)...), make(chan []byte)
	go func() { out, _ := cmd.CombinedOutput(); second <- out }()
	r := t.disturbed(0, nil)
	other := string(<-second)
	if r.code != 0 {
		r, other = result{code: cmd.ProcessState.ExitCode()}, r.stderr
	}
	t.Logf("the other run:\n%s", other)
	t.equal("the exit code of the run that went on", r.code, 0)
	// A short job may be over before the other run gives up on the lock.
	if strings.Contains(other, "ERROR") {
		t.contains(other, "is locked by")
	}
	return r
}

// partitionMember cuts a member off before the job. Of three, the other two are then all that keeps quorum.
func partitionMember(t *trial, victim *lab.Host) result {
	t.on(victim, "for p in sport dport; do for c in INPUT OUTPUT; do iptables -A $c -p tcp --$p 2380 -j REJECT --reject-with tcp-reset; done; done")
	heal := func() { _, _ = victim.Run(t.Context(), "iptables -F INPUT; iptables -F OUTPUT") }
	if t.operation.discards || t.operation.name == "scale" {
		defer heal()
		defer time.AfterFunc(15*time.Second, heal).Stop()
		return t.disturbed(0, nil)
	}
	processes := func() map[string]string {
		all := t.eachHost("pgrep -x etcd")
		delete(all, victim.Name)
		return all
	}
	t.eventually("the others have a leader", func() bool {
		return strings.Count(t.tryEtcdctl(mainPort, t.hosts, "endpoint", "health", "--command-timeout", "2s", "-w", "json").stdout, `"health":true`) == 2
	})
	before := processes()
	// The member that is cut off restarts first, since that costs nothing, and would be waited for.
	cmd := t.command(append(strings.Fields(t.operation.command), "--limit", "!"+victim.Name)...)
	r := t.clean(t.capture(cmd), true)
	t.equal("the processes that keep quorum", processes(), before)
	heal()
	t.eventually("the member is back", func() bool { return t.tryEtcdctl(mainPort, t.hosts, "endpoint", "health").code == 0 })
	return r
}
