//go:build e2e

package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

// attempt is one run of a job.
type attempt struct {
	result
	// injected is false if the run was over before its fault.
	injected bool
	// boundaries holds when the first task began, and when each ended.
	boundaries []time.Time
}

var (
	taskStart = regexp.MustCompile(`(\S+: .*) \.\.\.`)
	taskEnd   = regexp.MustCompile(`(\S+: .*) took=`)
)

// follow runs a job, and reports each step boundary as the job logs it. The first has no task.
// While the job runs, cmd.Stderr takes lines from others too.
func follow(cmd *exec.Cmd, started func(), atBoundary func(n int, task string)) (a attempt, err error) {
	var stdout, stderr strings.Builder
	log, logWriter := io.Pipe()
	defer log.Close()
	cmd.Stdout, cmd.Stderr = &stdout, logWriter
	if err := cmd.Start(); err != nil {
		return a, err
	}
	started()
	go func() {
		_ = cmd.Wait()
		_ = logWriter.Close()
	}()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		line := lines.Text()
		stderr.WriteString(line + "\n")
		if end := taskEnd.FindStringSubmatch(line); end != nil {
			a.boundaries = append(a.boundaries, time.Now())
			atBoundary(len(a.boundaries), end[1])
		} else if a.boundaries == nil && strings.HasSuffix(line, " ...") {
			a.boundaries = append(a.boundaries, time.Now())
			atBoundary(1, "the start")
		}
	}
	a.result = result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	return a, nil
}

func (t *trial) job(flags ...string) *exec.Cmd {
	return t.command(append(strings.Fields(t.args+" -v"), flags...)...)
}

// tryFollow also puts a restore into the history.
func (t *trial) tryFollow(cmd *exec.Cmd, atBoundary func(n int, task string)) (a attempt, err error) {
	run := func() int {
		a, err = follow(cmd, func() { t.jobLog.Store(&cmd.Stderr) }, atBoundary)
		return a.code
	}
	if t.operation.effect == "" {
		run()
	} else {
		t.recording.around(t.operation.effect, run)
	}
	return a, err
}

func (t *trial) follow(cmd *exec.Cmd, atBoundary func(n int, task string)) attempt {
	a, err := t.tryFollow(cmd, atBoundary)
	t.check(err)
	t.noSecretIn(a.result)
	return a
}

// runWithFault runs the job, and injects a fault at a step boundary if the job gets that far.
func (t *trial) runWithFault(step int, inject func(*os.Process)) attempt {
	cmd := t.job()
	a := t.follow(cmd, func(n int, _ string) {
		if n == step {
			inject(cmd.Process)
		}
	})
	t.Logf("etcdspray %s, with a fault at step %d of %d: exit %d\n%s", t.args, step, len(a.boundaries), a.code, a.stderr)
	a.injected = step <= len(a.boundaries)
	t.steps[t.variant()] = max(t.steps[t.variant()], len(a.boundaries))
	return a
}

// anyStep is never the last boundary, after which nothing is left to disturb.
func (t *trial) anyStep() int {
	const shortestJob = 4
	return 1 + int(t.random.Float64()*float64(max(t.steps[t.variant()], shortestJob)-1))
}
