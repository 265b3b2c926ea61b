//go:build e2e

package e2e

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// chaosSecret is the sudo password, and a vaulted variable's stand-in.
const chaosSecret = "correct-horse-7f3a"

// operation is a job that the trials disturb, again and again on one cluster.
type operation struct {
	name    string
	hosts   []lab.Flavour
	command string
	// next sets up the nth job, and returns the voters that it should end with.
	next func(c *cluster, n int) []*lab.Host
	// discards tells that the job itself throws writes away.
	discards bool
}

func operations() []operation {
	alternate := func(n int, values ...string) string { return values[n%len(values)] }
	three := lab.Hosts(3, lab.Bare)
	return []operation{
		{"deploy", three, "apply", func(c *cluster, _ int) []*lab.Host { c.ok("reset --yes"); return c.hosts }, true},
		{"retune", three, "apply", func(c *cluster, n int) []*lab.Host {
			c.vars["etcd_snapshot_count"] = fmt.Sprint(1000 + n)
			return c.hosts
		}, false},
		{"scale", lab.Hosts(4, lab.Bare), "apply --prune", func(c *cluster, n int) []*lab.Host {
			members := slices.Clone(c.hosts)
			if c.groups["spare"] = nil; n%2 == 0 {
				leaver := n / 2 % len(members)
				c.groups["spare"], members = []*lab.Host{c.hosts[leaver]}, slices.Delete(members, leaver, leaver+1)
			}
			c.setEtcd(members...)
			return members
		}, false},
		{"upgrade", three, "apply --allow-downgrade", func(c *cluster, n int) []*lab.Host {
			c.useVersions(alternate(n, "3.5.36", lab.DefaultEtcd), "")
			return c.hosts
		}, false},
		{"migrate", lab.Hosts(3, lab.Docker), "migrate", func(c *cluster, n int) []*lab.Host {
			c.setType(alternate(n, "docker", "host"))
			return c.hosts
		}, false},
		{"rotate-ca", three, "certs rotate-ca", func(c *cluster, _ int) []*lab.Host { return c.hosts }, false},
		{"restore", three, "restore saved.db --yes", func(c *cluster, _ int) []*lab.Host {
			_ = os.Remove(c.path("saved.db"))
			c.ok("backup -o saved.db")
			return c.hosts
		}, true},
	}
}

// tally counts how trials ended, by operation and fault.
type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(keys ...string) {
	t.Lock()
	defer t.Unlock()
	for _, key := range keys {
		t.counts[key]++
	}
}

func setting(name string, fallback int) int {
	n, _ := strconv.Atoi(os.Getenv(name))
	return cmp.Or(n, fallback)
}

// TestChaos runs TRIALS trials of each operation, with faults that SEED picks.
func TestChaos(t *testing.T) {
	seed, trials, results := setting("SEED", 1), setting("TRIALS", 1), &tally{counts: map[string]int{}}
	t.Cleanup(func() {
		for _, key := range slices.Sorted(maps.Keys(results.counts)) {
			t.Logf("seed %d: %-44s %d", seed, key, results.counts[key])
		}
	})
	var scenarios []scenario
	for i, op := range operations() {
		scenarios = append(scenarios, scenario{op.name, op.hosts, func(c *cluster) {
			prepareChaos(c)
			tr := &trial{cluster: c, operation: op, random: rand.New(rand.NewPCG(uint64(seed), uint64(i))), steps: 6}
			for n := range trials {
				f := faults()[(n+i+seed)%len(faults())]
				ending := tr.run(n, f)
				results.add("trials", "operation "+op.name, "fault "+f.name, "ending: "+ending)
			}
		}})
	}
	runScenarios(t, lab.Options{Etcd: []string{lab.DefaultEtcd, "3.5.36"}, EtcdOnly: true}, len(scenarios), scenarios...)
}

func prepareChaos(c *cluster) {
	for _, h := range c.hosts {
		// The system's trust store is rebuilt for every new CA, which would take most of the trials' time.
		c.on(h, "rm /etc/ca-certificates.conf; mkdir /srv/disk; mount -t tmpfs -o size=600M tmpfs /srv/disk")
		c.check(os.WriteFile(h.Root+"/root/password", []byte(lab.User+":"+chaosSecret), 0o600))
		c.on(h, "chpasswd -c SHA256 </root/password; echo '"+lab.User+" ALL=(ALL) PASSWD: ALL' >/etc/sudoers.d/zz")
	}
	c.vars["ansible_become_password"], c.vars["etcd_data_dir"], c.vars["etcd_backup_prefix"] = chaosSecret, "/srv/disk/etcd", "/srv/disk/backups"
	c.setEtcd(c.hosts...)
	c.ok("apply")
}

// trial disturbs one job, and checks that it can be finished.
type trial struct {
	*cluster
	operation operation
	random    *rand.Rand
	// steps is the number of steps that the longest run so far has logged.
	steps int
}

var stepLine = regexp.MustCompile(` \.\.\.$| took=`)

// disturbed runs the job, and strikes at a step boundary, or at the end if the job has no such step.
func (t *trial) disturbed(step int, strike func(*os.Process)) result {
	cmd := t.command(append(strings.Fields(t.operation.command), "-v", "--diff")...)
	var stdout, stderr strings.Builder
	cmd.Stdout = &stdout
	pipe, err := cmd.StderrPipe()
	t.check(err)
	t.check(cmd.Start())
	seen := 0
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if stderr.WriteString(lines.Text() + "\n"); !stepLine.MatchString(lines.Text()) {
			continue
		}
		if seen++; seen == step {
			t.noSecretInProcesses()
			strike(cmd.Process)
		}
	}
	_ = cmd.Wait()
	if step > seen && cmd.ProcessState.Success() {
		t.steps = max(seen, 1)
	} else {
		t.steps = max(t.steps, seen, step+1)
	}
	t.Logf("struck at step %d of %d: exit %d\n%s", step, seen, cmd.ProcessState.ExitCode(), &stderr)
	return t.clean(result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, step <= seen)
}

func (t *trial) clean(r result, struck bool) result {
	for _, secret := range []string{chaosSecret, "PRIVATE KEY"} {
		t.equal("a secret in the output", strings.Contains(r.stdout+r.stderr, secret), false)
	}
	if !struck && r.code == 0 {
		r.code = missed
	}
	return r
}

// missed stands for the exit code of a run that ended before its fault.
const missed = -2

// noSecretInProcesses looks at the whole machine, which shows the lab hosts' processes too.
func (t *trial) noSecretInProcesses() {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if args, _ := os.ReadFile(file); strings.Contains(string(args), chaosSecret) || strings.Contains(string(args), "PRIVATE KEY-----") {
			t.Fatalf("a secret is in the arguments of %s", file)
		}
	}
}

var advice = regexp.MustCompile("`etcdspray (member replace \\S+ --yes)`")

// run returns how the job came to its end.
func (t *trial) run(n int, f fault) string {
	t.Logf("trial %d: %s", n, f.name)
	marker := fmt.Sprint("before-", n)
	t.etcdctl(mainPort, t.groups["etcd"], "put", marker, "acknowledged")
	voters := t.operation.next(t.cluster, n)
	var ending string
	job := func() {
		ending = t.finish(f.inflict(t, voters[t.random.IntN(len(voters))]))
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
	t.equal("what is left to do", t.changes("plan"), []change{})
	for _, h := range t.hosts {
		t.on(h, "flock -n /run/etcdspray.lock true; rm -rf /srv/disk/etcd.aside-* /srv/disk/backups")
	}
	return ending
}

// finish runs the job again, or the command that its error names.
func (t *trial) finish(first result) string {
	switch first.code {
	case missed:
		return "done before the fault"
	case 0:
		return "done in spite of the fault"
	}
	r := t.clean(t.cluster.run(strings.Fields(t.operation.command)...), true)
	if r.code == 0 {
		return "the next run finished it"
	}
	named := advice.FindStringSubmatch(r.stderr)
	if named == nil {
		t.Fatalf("the next run neither finished the job nor named a command that does")
	}
	t.ok(named[1])
	t.ok(t.operation.command)
	return "the next run named the command"
}
