//go:build e2e

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// fault runs a trial's job while something goes wrong, and repairs what it broke outside the product.
type fault struct {
	name   string
	inject func(t *trial) attempt
}

const (
	killAtStep = "kill-at-step"
	noSSH      = "no-ssh"
)

func faults() []fault {
	all := []fault{
		{"cut-off-before", startWithMemberCutOff},
		{killAtStep, func(t *trial) attempt { return t.runWithFault(t.anyStep(), kill) }},
		{"two-runs", runTwice},
	}
	for _, m := range mishaps() {
		all = append(all, fault{m.name, func(t *trial) attempt { return t.runWithMishaps(m) }})
	}
	twoAtOnce := fault{"two-at-once", func(t *trial) attempt {
		all := mishaps()
		order := t.random.Perm(len(all))
		return t.runWithMishaps(all[order[0]], all[order[1]])
	}}
	// It comes twice in a round, as there are so many pairs.
	return slices.Insert(append(all, twoAtOnce), len(all)/2, twoAtOnce)
}

// noFault lets the job run.
func noFault() fault {
	return fault{"none", func(t *trial) attempt {
		a := t.runWithFault(0, nil)
		a.injected = false
		return a
	}}
}

// outage outlasts a guard's timeout, so that a run may give up as well as wait it out.
const outage = 20 * time.Second

// runWithMishaps begins them at one step, each on a voter of its own choice. They last for an outage, or until the run ends.
func (t *trial) runWithMishaps(all ...mishap) attempt {
	var ends []func()
	end := sync.OnceFunc(func() {
		for _, end := range slices.Backward(ends) {
			end()
		}
	})
	defer end()
	a := t.runWithFault(t.anyStep(), func(run *os.Process) {
		for _, m := range all {
			target := t.anyVoter()
			t.Logf("%s, on %s", m.name, target.Name)
			if end := m.begin(t, target, run); end != nil {
				ends = append(ends, end)
			}
		}
		time.AfterFunc(outage, end)
	})
	end()
	// A host that did not hear the run end may keep its lock for a minute. After any other fault, the lock must be free at once.
	if slices.ContainsFunc(all, func(m mishap) bool { return m.name == noSSH }) {
		t.eachHost("flock -w 60 /run/etcdspray.lock true")
	}
	return a
}

func (t *trial) anyVoter() *lab.Host { return t.voters()[t.random.IntN(len(t.voters()))] }

var timeStamp = regexp.MustCompile(`\d{4}-?\d\d-?\d\d[-_T:.\d]*`)

// killAtEachNewStep runs one job again and again, and kills each run as it finishes a task that no earlier run has finished.
// That visits every step of a job that takes minutes, or that a cluster can do only once.
func killAtEachNewStep(t *trial) attempt {
	finished := map[string]bool{}
	for {
		cmd := t.job()
		var killedAt string
		a := t.follow(cmd, func(_ int, task string) {
			if task = timeStamp.ReplaceAllString(task, ""); killedAt == "" && !finished[task] {
				finished[task], killedAt = true, task
				kill(cmd.Process)
			}
		})
		t.Logf("kill after %q: exit %d\n%s", killedAt, a.code, a.stderr)
		if a.injected = a.code == 0; killedAt == "" {
			t.steps[t.variant()] = len(finished)
			return a
		}
		t.counts.add("kills within one job: "+t.operation.name, 1)
		cordoned := t.tryKubectl(t.servers()[0], "get nodes --field-selector spec.unschedulable=true -o name").stdout
		t.equal("more than one node is cordoned", len(strings.Fields(cordoned)) > 1, false)
		// The kill has also met the hosts that were at the same task, so one is enough for a step that they take side by side.
		_, name, _ := strings.Cut(killedAt, ": ")
		for _, begun := range taskStart.FindAllStringSubmatch(a.stderr, -1) {
			if strings.HasSuffix(begun[1], ": "+name) {
				finished[begun[1]] = true
			}
		}
	}
}

// runTwice accepts that a short job is over before the other run gives up on the lock.
func runTwice(t *trial) attempt {
	var runs [2]attempt
	var errs [2]error
	var both sync.WaitGroup
	for i, cmd := range []*exec.Cmd{t.job(), t.job()} {
		both.Go(func() { runs[i], errs[i] = t.tryFollow(cmd, func(int, string) {}) })
	}
	both.Wait()
	t.check(errors.Join(errs[:]...))
	winner := runs[0]
	other := runs[1]
	if winner.code != 0 {
		winner, other = other, winner
	}
	t.Logf("one run:\n%s\nthe other:\n%s", winner.stderr, other.stderr)
	t.noSecretIn(winner.result, other.result)
	if !t.operation.takesNoLock {
		failedMidway := other.code != 0 && len(other.boundaries) > 0
		t.equal("both runs changed hosts at the same time", failedMidway || overlap(winner.boundaries, other.boundaries), false)
		if other.code != 0 {
			t.contains(other.stderr, "is locked by")
		}
	}
	t.equal("the exit code of the run that went on", winner.code, 0)
	winner.injected = true
	return winner
}

func overlap(a, b []time.Time) bool {
	return len(a) > 0 && len(b) > 0 && a[0].Before(b[len(b)-1]) && b[0].Before(a[len(a)-1])
}

// startWithMemberCutOff leaves two members of three to keep quorum, so neither may be restarted.
func startWithMemberCutOff(t *trial) attempt {
	target := t.anyVoter()
	heal := sync.OnceFunc(t.cutOff(target))
	defer heal()
	if !t.operation.rolling || len(t.voters()) != 3 {
		time.AfterFunc(outage, heal)
		return t.runWithFault(0, nil)
	}
	processes := func() map[string]string {
		all := t.eachHost("pgrep -x etcd")
		delete(all, target.Name)
		return all
	}
	t.eventually("the others have a leader", func() bool {
		health := t.tryEtcdctl(mainPort, t.voters(), "endpoint", "health", "--command-timeout", "2s", "-w", "json")
		return strings.Count(health.stdout, `"health":true`) == 2
	})
	before := processes()
	// The member that is cut off would restart first, since that costs nothing, and be waited for.
	a := t.follow(t.job("--limit", "!"+target.Name), func(int, string) {
		t.equal("the processes that keep quorum", processes(), before)
	})
	t.Logf("exit %d\n%s", a.code, a.stderr)
	t.equal("the processes that keep quorum", processes(), before)
	heal()
	t.isHealthy(t.voters()...)
	a.injected = true
	return a
}
