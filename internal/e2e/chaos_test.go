//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// chaosSecret is the sudo password.
const chaosSecret = "correct-horse-7f3a"

// operation is a job that the trials disturb, again and again on one cluster.
type operation struct {
	name    string
	hosts   []lab.Flavour
	command string
	// next sets up the nth job, and returns the voters that it should end with.
	next func(c *cluster, n int) []*lab.Host
	// ways is the number of jobs that take turns, such as out and in, if there are several.
	ways int
	// served adds a host with an API server.
	served bool
	// rolls tells that the job restarts members in turn, and discards that it throws writes away.
	rolls, discards bool
}

func operations() []operation {
	three := lab.Hosts(3, lab.Bare)
	anyType := lab.Hosts(3, lab.Docker|lab.Kubernetes)
	return []operation{
		{name: "deploy", hosts: three, command: "apply", discards: true, next: nextDeployment},
		{name: "retune", hosts: three, command: "apply", rolls: true, next: nextSetting},
		{name: "scale", hosts: lab.Hosts(4, lab.Bare), command: "apply --prune", ways: 2, served: true, next: nextMembers},
		{name: "upgrade", hosts: three, command: "apply --allow-downgrade", ways: 2, rolls: true, next: nextVersion},
		{name: "migrate", hosts: anyType, command: "migrate", ways: len(types), rolls: true, next: nextType},
		{name: "rotate-ca", hosts: three, command: "certs rotate-ca", next: func(c *cluster, _ int) []*lab.Host { return c.hosts }},
		{name: "restore", hosts: three, command: "restore saved.db --yes", served: true, discards: true, next: nextBackup},
	}
}

func nextDeployment(c *cluster, _ int) []*lab.Host {
	c.ok("reset --yes")
	c.eachHost("rm -f /usr/local/bin/etcd*")
	return c.hosts
}

func nextSetting(c *cluster, n int) []*lab.Host {
	c.vars["etcd_snapshot_count"] = fmt.Sprint(1000 + n)
	return c.hosts
}

func nextMembers(c *cluster, n int) []*lab.Host {
	members := slices.Clone(c.hosts[:4])
	c.groups["spare"] = nil
	if n%2 == 0 {
		removed := n / 2 % len(members)
		c.groups["spare"] = []*lab.Host{c.hosts[removed]}
		members = slices.Delete(members, removed, removed+1)
	}
	c.setEtcd(members...)
	return members
}

func nextVersion(c *cluster, n int) []*lab.Host {
	c.useVersions([]string{"3.5.36", lab.DefaultEtcd}[n%2], "")
	return c.hosts
}

func nextType(c *cluster, n int) []*lab.Host {
	c.setType(types[(n+1)%len(types)])
	return c.hosts
}

func nextBackup(c *cluster, _ int) []*lab.Host {
	_ = os.Remove(c.path("saved.db"))
	c.ok("backup -o saved.db")
	return c.groups["etcd"]
}

// tally counts how trials ended, by operation and fault.
type tally struct {
	sync.Mutex
	counts map[string]int
}

func (t *tally) add(op operation, f fault, end ending) {
	t.Lock()
	defer t.Unlock()
	for _, key := range []string{"trials", "operation: " + op.name, "fault: " + f.name, "ending: " + string(end)} {
		t.counts[key]++
	}
}

func setting(name string, fallback int) int {
	n, _ := strconv.Atoi(os.Getenv(name))
	return cmp.Or(n, fallback)
}

// TestChaos runs TRIALS trials of each operation, with faults that SEED picks, or with the one that FAULT names.
// EVERY_STEP adds a kill at each step boundary in turn.
func TestChaos(t *testing.T) {
	seed := setting("SEED", 1)
	results := &tally{counts: map[string]int{}}
	kinds := slices.DeleteFunc(faults(), func(f fault) bool { return f.name != cmp.Or(os.Getenv("FAULT"), f.name) })
	if len(kinds) == 0 {
		t.Fatal("FAULT names no fault")
	}
	t.Cleanup(func() {
		for _, key := range slices.Sorted(maps.Keys(results.counts)) {
			t.Logf("seed %d: %-44s %d", seed, key, results.counts[key])
		}
	})
	watchForSecrets(t)
	var scenarios []scenario
	for i, op := range operations() {
		hosts := op.hosts
		if op.served {
			hosts = slices.Concat(hosts, lab.Hosts(1, lab.Kubernetes))
		}
		scenarios = append(scenarios, scenario{op.name, hosts, func(c *cluster) {
			tr := newTrial(c, op, rand.New(rand.NewPCG(uint64(seed), uint64(i))))
			if os.Getenv("EVERY_STEP") != "" {
				tr.sweep(results)
			}
			for n := range setting("TRIALS", 1) {
				// Each round starts one fault further on, so that a fault meets every way of the job.
				f := kinds[(seed+i+n+n/len(kinds))%len(kinds)]
				results.add(op, f, tr.run(f))
			}
		}})
	}
	runScenarios(t, lab.Options{Etcd: []string{lab.DefaultEtcd, "3.5.36"}}, len(scenarios), scenarios...)
}

// sweep kills the job at its first step boundary, then at its second, and so on until it has no more.
func (t *trial) sweep(results *tally) {
	for step, struck := 1, true; struck; step++ {
		struck = false
		for range max(t.operation.ways, 1) {
			f := fault{killAtStep, func(t *trial, _ *lab.Host) attempt { return t.disturbed(step, kill) }}
			if end := t.run(f); end != doneBefore {
				results.add(t.operation, f, end)
				struck = true
			}
		}
	}
}

// watchForSecrets reads the whole machine's process list, which shows the lab hosts' too, until the test ends.
func watchForSecrets(t *testing.T) {
	ctx, stop := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	t.Cleanup(func() {
		stop()
		watcher.Wait()
	})
	watcher.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
			files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, file := range files {
				if args, _ := os.ReadFile(file); holdsSecret(string(args)) {
					t.Errorf("a secret is in the process list: %q", args)
					return
				}
			}
		}
	})
}

func holdsSecret(text string) bool {
	return strings.Contains(text, chaosSecret) || strings.Contains(text, "PRIVATE KEY-----")
}
