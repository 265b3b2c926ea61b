//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// trial disturbs one job after another, and checks that each can be finished.
type trial struct {
	*cluster
	operation operation
	random    *rand.Rand
	// jobs counts the jobs so far, and steps holds the most boundaries that each variant of the job has shown.
	jobs  int
	steps map[int]int
}

func newTrial(c *cluster, op operation, random *rand.Rand) *trial {
	members := c.hosts[:len(op.hosts)]
	for _, h := range c.hosts {
		// The system's trust store is rebuilt for every new CA, which would take most of the trials' time.
		c.on(h, "rm /etc/ca-certificates.conf; mkdir /srv/disk; mount -t tmpfs -o size=600M tmpfs /srv/disk")
		c.check(os.WriteFile(h.Root+"/root/password", []byte(lab.User+":"+chaosSecret), 0o600))
		c.on(h, "chpasswd -c SHA256 </root/password; echo '"+lab.User+" ALL=(ALL) PASSWD: ALL' >/etc/sudoers.d/zz")
	}
	c.vars["ansible_become_password"] = chaosSecret
	c.vars["etcd_data_dir"] = "/srv/disk/etcd"
	c.vars["etcd_backup_prefix"] = "/srv/disk/backups"
	c.setEtcd(members...)
	if op.withAPIServer {
		c.groups["kube_control_plane"] = c.hosts[len(members):]
	}
	c.ok("apply")
	return &trial{cluster: c, operation: op, random: random, steps: map[int]int{}}
}

// outcome is how a job came to its end.
type outcome string

const (
	doneBefore       outcome = "done before the fault"
	doneDespiteFault outcome = "done in spite of the fault"
	doneByNext       outcome = "the next run finished it"
	doneByNamed      outcome = "the next run named the command"
)

func (t *trial) run(f fault) outcome {
	t.Logf("job %d: %s", t.jobs, f.name)
	marker := fmt.Sprint("before-", t.jobs)
	t.etcdctl(mainPort, t.groups["etcd"], "put", marker, "acknowledged")
	voters := t.operation.next(t.cluster, t.jobs)
	var end outcome
	job := func() {
		end = t.finish(f.inject(t, voters[t.random.IntN(len(voters))]))
		t.eventually("every member is healthy", func() bool { return t.tryEtcdctl(mainPort, voters, "endpoint", "health").code == 0 })
	}
	if t.operation.discards {
		job()
		t.hasVoters(voters...)
	} else {
		t.underWrites(f.name, voters, job)
	}
	if t.operation.name != "deploy" {
		t.equal("an earlier write", t.value(mainPort, marker, voters...), "acknowledged")
	}
	if servers := t.groups["kube_control_plane"]; servers != nil {
		t.eventually("the API server is ready", func() bool { return t.tryKubectl(servers[0], "get --raw /readyz").code == 0 })
		t.isWired(servers, voters...)
	}
	for _, h := range t.groups["spare"] {
		t.isCleared(h, "/srv/disk/etcd")
	}
	t.equal("what is left to do", t.changes("plan"), []change{})
	for _, h := range t.hosts {
		t.on(h, "flock -n /run/etcdspray.lock true; rm -rf /srv/disk/etcd.aside-* /srv/disk/backups")
	}
	t.jobs++
	return end
}

var advice = regexp.MustCompile("`etcdspray (member replace \\S+ --yes)`")

// finish runs the job again, or the command that its error names.
func (t *trial) finish(first attempt) outcome {
	t.noSecretIn(first.result)
	switch {
	case first.code == 0 && !first.injected:
		return doneBefore
	case first.code == 0:
		return doneDespiteFault
	case !first.injected:
		t.Fatalf("the job failed without a fault")
	}
	r := t.cluster.run(strings.Fields(t.operation.command)...)
	t.noSecretIn(r)
	if r.code == 0 {
		return doneByNext
	}
	named := advice.FindStringSubmatch(r.stderr)
	if named == nil {
		t.Fatalf("the next run neither finished the job nor named a command that does")
	}
	t.noSecretIn(t.ok(named[1]))
	t.noSecretIn(t.ok(t.operation.command))
	return doneByNamed
}

// attempt is one run of a job.
type attempt struct {
	result
	// injected is false if the run was over before its fault.
	injected bool
	// boundaries holds when the first task began, and when each ended.
	boundaries []time.Time
}

func (t *trial) job(flags ...string) *exec.Cmd {
	return t.command(append(strings.Fields(t.operation.command+" -v --diff"), flags...)...)
}

// follow runs a job, and reports each step boundary as the job logs it.
func follow(cmd *exec.Cmd, atBoundary func(n int)) (a attempt, err error) {
	var stdout, stderr strings.Builder
	cmd.Stdout = &stdout
	pipe, err := cmd.StderrPipe()
	if err != nil {
		return a, err
	}
	if err := cmd.Start(); err != nil {
		return a, err
	}
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		line := lines.Text()
		stderr.WriteString(line + "\n")
		if strings.Contains(line, " took=") || a.boundaries == nil && strings.HasSuffix(line, " ...") {
			a.boundaries = append(a.boundaries, time.Now())
			atBoundary(len(a.boundaries))
		}
	}
	_ = cmd.Wait()
	a.result = result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	return a, nil
}

// runWithFault runs the job, and injects a fault at a step boundary if the job gets that far.
func (t *trial) runWithFault(step int, inject func(*os.Process)) attempt {
	cmd := t.job()
	a, err := follow(cmd, func(n int) {
		if n == step {
			inject(cmd.Process)
		}
	})
	t.check(err)
	t.Logf("fault at step %d of %d: exit %d\n%s", step, len(a.boundaries), a.code, a.stderr)
	a.injected = step <= len(a.boundaries)
	t.steps[t.variant()] = max(t.steps[t.variant()], len(a.boundaries))
	return a
}

func (t *trial) variant() int { return t.jobs % max(t.operation.variants, 1) }

// anyStep is never the last boundary, after which nothing is left to disturb.
func (t *trial) anyStep() int {
	const shortestJob = 4
	return 1 + t.random.IntN(max(t.steps[t.variant()], shortestJob)-1)
}
