//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// trial disturbs one job after another on one cluster, and checks that each can be finished.
type trial struct {
	*cluster
	counts *counts
	// seeds gives each job a source of its own, so that what one draws does not depend on how the last went.
	seeds, random *rand.Rand
	changesType   bool
	habits        map[*lab.Host][]habit
	// jobs counts those of each operation, and steps holds the most boundaries that each variant of a job has shown.
	jobs, steps map[string]int
	bucket      *bucket

	// These are about the current job.
	operation operation
	args      string
	recording *recording
	jobLog    atomic.Pointer[io.Writer]
}

func newTrial(c *cluster, counts *counts, seeds *rand.Rand) *trial {
	c.Cleanup(c.showLogsIfFailed)
	return &trial{
		cluster: c, counts: counts, seeds: seeds, random: seeds,
		habits: map[*lab.Host][]habit{}, jobs: map[string]int{}, steps: map[string]int{},
	}
}

// showLogsIfFailed keeps the evidence, since timing cannot be repeated.
func (c *cluster) showLogsIfFailed() {
	if !c.Failed() {
		return
	}
	for _, h := range c.hosts {
		logs, _ := h.Run(context.Background(), `for unit in etcd containerd kubelet; do journalctl -q -n 25 -u $unit; done | cut -c -500
ls -lA /etc/kubernetes/manifests 2>/dev/null && tail -n 10 /var/log/pods/*/*/*.log | cut -c -500 || :`)
		c.Logf("the logs of %s:\n%s", h.Name, logs)
	}
}

func (t *trial) voters() []*lab.Host  { return t.groups["etcd"] }
func (t *trial) servers() []*lab.Host { return t.groups["kube_control_plane"] }

// number counts the jobs of the current operation from 0.
func (t *trial) number() int { return t.jobs[t.operation.name] }

func (t *trial) variant() string {
	return fmt.Sprint(t.operation.name, t.number()%max(t.operation.variants, 1))
}

// outcome is how a job came to its end.
type outcome string

const (
	doneBefore       outcome = "done before the fault"
	doneDespiteFault outcome = "done in spite of the fault"
	doneByNext       outcome = "the next run finished it"
	doneByNamed      outcome = "the next run named the command"
)

func (t *trial) run(op operation, f fault) outcome {
	t.operation, t.random = op, rand.New(rand.NewPCG(t.seeds.Uint64(), 0))
	t.Logf("%s %d: %s", op.name, t.number(), f.name)
	if op.isOneWay && t.number() > 0 {
		t.check(lab.Install(t.Context(), t.hosts))
		t.drawHabits()
		op.setUp(t)
	}
	marker := fmt.Sprint("before-", op.name, t.number())
	t.etcdctl(mainPort, t.voters(), "put", marker, "acknowledged")
	t.recording = t.startRecording(unique(append(t.hosts[:op.mostMembers:op.mostMembers], t.voters()...)))
	t.args = op.next(t)
	// What the trial itself has written must outlast a loss of power.
	t.eachHost("sync -f /")
	end := t.finish(f.inject(t))

	t.isHealthy(t.voters()...)
	t.hasVoters(t.voters()...)
	if !op.startsEmpty {
		t.equal("an earlier write", t.value(mainPort, marker, t.voters()...), "acknowledged")
	}
	t.counts.add("answers in the histories", t.recording.isLinearizable(t.voters()))
	t.hostsAreSound()
	if op.isDone != nil {
		op.isDone(t)
	}
	t.equal("what is left to do", t.changes("plan"), []change{})
	t.jobs[op.name]++
	return end
}

func (t *trial) hostsAreSound() {
	for _, h := range t.servers() {
		t.eventually("the API server is ready", func() bool { return t.tryKubectl(h, "get --raw /readyz").code == 0 })
	}
	if t.servers() != nil && t.vars["etcd_deployment_type"] != "kubeadm" {
		t.isWired(t.servers(), t.voters()...)
	}
	for _, h := range t.groups[spareGroup] {
		t.isCleared(h, "/var/lib/etcd/")
	}
	t.keepsHabits()
	for _, h := range t.hosts {
		t.on(h, "flock -n /run/etcdspray.lock true; rm -rf /var/lib/etcd.aside-* /var/lib/etcd/aside-* /var/backups/etcd-*")
	}
}

var advice = regexp.MustCompile("`etcdspray (member replace \\S+ --yes)`")

// finish runs the job again, or the command that its error names.
func (t *trial) finish(first attempt) outcome {
	switch {
	case first.code == 0 && !first.injected:
		return doneBefore
	case first.code == 0:
		return doneDespiteFault
	case !first.injected:
		t.Fatalf("the job failed without a fault")
	}
	if t.operation.startsNoMember {
		t.isHealthy(t.voters()...)
	}
	next := t.runAgain()
	if next.code == 0 {
		return doneByNext
	}
	named := advice.FindStringSubmatch(next.stderr)
	if named == nil {
		t.Fatalf("the next run neither finished the job nor named a command that does")
	}
	t.noSecretIn(t.ok(named[1]))
	t.equal("the exit code after the named command", t.runAgain().code, 0)
	return doneByNamed
}

func (t *trial) runAgain() attempt {
	began := time.Now()
	a := t.follow(t.job(), func(int, string) {})
	t.Logf("etcdspray %s: exit %d after %s\n%s", t.args, a.code, time.Since(began).Round(100*time.Millisecond), strings.TrimSpace(a.stderr))
	return a
}
