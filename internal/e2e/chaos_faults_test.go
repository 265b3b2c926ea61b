//go:build e2e

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// fault runs a trial's job while something goes wrong, and repairs what it broke outside the product.
type fault struct {
	name   string
	inject func(t *trial, target *lab.Host) attempt
}

const killAtStep = "kill-at-step"

func faults() []fault {
	return []fault{
		{"cut-off-before", startWithMemberCutOff},
		{"kill-at-random", killAtRandom},
		{"cut-ssh", cutSSH},
		{killAtStep, func(t *trial, _ *lab.Host) attempt { return t.runWithFault(t.anyStep(), kill) }},
		{"partition", partitionMember},
		{"kill-member", killMember},
		{"two-runs", runTwice},
		{"full-disk", fillDisk},
	}
}

func kill(p *os.Process) { _ = p.Kill() }

func killAtRandom(t *trial, _ *lab.Host) attempt {
	delay := time.Duration(t.random.IntN(1500)) * time.Millisecond
	return t.runWithFault(t.anyStep(), func(p *os.Process) { time.AfterFunc(delay, func() { kill(p) }) })
}

func cutSSH(t *trial, target *lab.Host) attempt {
	return t.runWithFault(t.anyStep(), func(*os.Process) { t.on(target, "kill -9 $(pgrep -u "+lab.User+" -x sshd) || :") })
}

func killMember(t *trial, target *lab.Host) attempt {
	return t.runWithFault(t.anyStep(), func(*os.Process) { t.on(target, "kill -9 $(pgrep -x etcd) || :") })
}

func fillDisk(t *trial, target *lab.Host) attempt {
	defer t.on(target, "rm -f /srv/disk/filler")
	return t.runWithFault(t.anyStep(), func(*os.Process) {
		t.on(target, "fallocate -l $(df --output=avail /srv/disk | tail -n 1 | tr -d ' ')K /srv/disk/filler || :")
	})
}

// runTwice accepts that a short job is over before the other run gives up on the lock.
func runTwice(t *trial, _ *lab.Host) attempt {
	var runs [2]attempt
	var errs [2]error
	var both sync.WaitGroup
	for i, cmd := range []*exec.Cmd{t.job(), t.job()} {
		both.Go(func() { runs[i], errs[i] = follow(cmd, func(int) {}) })
	}
	both.Wait()
	t.check(errors.Join(errs[:]...))
	winner := runs[0]
	other := runs[1]
	if winner.code != 0 {
		winner, other = other, winner
	}
	t.Logf("one run:\n%s\nthe other:\n%s", winner.stderr, other.stderr)
	t.noSecretIn(other.result)
	failedMidway := other.code != 0 && len(other.boundaries) > 0
	t.equal("both runs changed hosts at the same time", failedMidway || overlap(winner.boundaries, other.boundaries), false)
	t.equal("the exit code of the run that went on", winner.code, 0)
	if other.code != 0 {
		t.contains(other.stderr, "is locked by")
	}
	winner.injected = true
	return winner
}

func overlap(a, b []time.Time) bool {
	return len(a) > 0 && len(b) > 0 && a[0].Before(b[len(b)-1]) && b[0].Before(a[len(a)-1])
}

// outage outlasts a guard's timeout, so that a run may give up as well as wait it out.
const outage = 20 * time.Second

// cutOff parts a member from its peers, until heal is called.
func (t *trial) cutOff(h *lab.Host) (heal func()) {
	t.on(h, `iptables -N PEERS 2>/dev/null && iptables -I INPUT -j PEERS && iptables -I OUTPUT -j PEERS || :
for side in sport dport; do iptables -A PEERS -p tcp --$side 2380 -j REJECT --reject-with tcp-reset; done`)
	return sync.OnceFunc(func() {
		// The fault is over once the member has found its peers again, if it is running at all.
		_, _ = h.Run(t.Context(), `iptables -F PEERS
for i in 1 2 3 4 5; do pgrep -x etcd && ! etcdctl.sh endpoint health || break; sleep 1; done`)
	})
}

func partitionMember(t *trial, target *lab.Host) attempt {
	heal := func() {}
	defer func() { heal() }()
	return t.runWithFault(t.anyStep(), func(*os.Process) {
		heal = t.cutOff(target)
		time.AfterFunc(outage, heal)
	})
}

// startWithMemberCutOff leaves two members of three to keep quorum, so neither may be restarted.
func startWithMemberCutOff(t *trial, target *lab.Host) attempt {
	heal := t.cutOff(target)
	defer heal()
	if !t.operation.rolling {
		time.AfterFunc(outage, heal)
		return t.runWithFault(0, nil)
	}
	processes := func() map[string]string {
		all := t.eachHost("pgrep -x etcd")
		delete(all, target.Name)
		return all
	}
	t.eventually("the others have a leader", func() bool {
		health := t.tryEtcdctl(mainPort, t.hosts, "endpoint", "health", "--command-timeout", "2s", "-w", "json")
		return strings.Count(health.stdout, `"health":true`) == 2
	})
	before := processes()
	// The member that is cut off would restart first, since that costs nothing, and be waited for.
	a, err := follow(t.job("--limit", "!"+target.Name), func(int) {
		t.equal("the processes that keep quorum", processes(), before)
	})
	t.check(err)
	t.Logf("exit %d\n%s", a.code, a.stderr)
	t.equal("the processes that keep quorum", processes(), before)
	heal()
	t.eventually("the member is back", func() bool { return t.tryEtcdctl(mainPort, t.hosts, "endpoint", "health").code == 0 })
	a.injected = true
	return a
}
