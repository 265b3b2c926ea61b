//go:build e2e

package e2e

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// counts is what a test reports as it ends.
type counts struct {
	mu  sync.Mutex
	all map[string]int
}

func (c *counts) add(what string, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all[what] += n
}

func (c *counts) addTrial(op operation, f fault, end outcome) {
	for _, what := range []string{"trials", "operation: " + op.name, "fault: " + f.name, "outcome: " + string(end)} {
		c.add(what, 1)
	}
}

// startCounting also watches for secrets.
func startCounting(t *testing.T, seed int) *counts {
	c := &counts{all: map[string]int{}}
	t.Cleanup(func() {
		for _, what := range slices.Sorted(maps.Keys(c.all)) {
			t.Logf("%-48s %d", what, c.all[what])
		}
		t.Logf("SEED=%d repeats this run", seed)
	})
	watchForSecrets(t)
	return c
}

func setting(name string, fallback int) int {
	n, _ := strconv.Atoi(os.Getenv(name))
	return cmp.Or(n, fallback)
}

// chosenFaults gives all, or the one that FAULT names.
func chosenFaults(t *testing.T) []fault {
	name := os.Getenv("FAULT")
	if name == "" {
		return faults()
	}
	i := slices.IndexFunc(faults(), func(f fault) bool { return f.name == name })
	if i < 0 {
		t.Fatal("FAULT names no fault")
	}
	return faults()[i : i+1]
}

// TestChaos runs TRIALS trials of each of etcd's operations, with faults that SEED picks.
// EVERY_STEP adds a kill at each step boundary in turn.
func TestChaos(t *testing.T) {
	operations := etcdOperations()
	options := lab.Options{Etcd: []string{lab.DefaultEtcd, olderEtcd}}
	runTrials(t, options, len(operations), operations, setting("TRIALS", 1), (*trial).killAtEveryStep)
}

// TestChaosKubernetes has one trial of each operation for every round of the faults that TestChaos has.
func TestChaosKubernetes(t *testing.T) {
	runTrials(t, lifeLab(), 2, kubernetesOperations(), setting("TRIALS", 1)/len(chosenFaults(t)), func(t *trial, op operation) {
		for range max(op.variants, 1) {
			f := fault{"kill-at-each-step", killAtEachNewStep}
			t.counts.addTrial(op, f, t.run(op, f))
		}
	})
}

func runTrials(t *testing.T, options lab.Options, atOnce int, operations []operation, trials int, everyStep func(*trial, operation)) {
	seed, kinds := setting("SEED", 1), chosenFaults(t)
	counts := startCounting(t, seed)
	var scenarios []scenario
	for i, op := range operations {
		scenarios = append(scenarios, scenario{op.name, withDisks(op.hosts), func(c *cluster) {
			t := newTrial(c, counts, rand.New(rand.NewPCG(uint64(seed), uint64(i))))
			t.changesType = op.changesType
			t.drawHabits()
			op.setUp(t)
			if os.Getenv("EVERY_STEP") != "" {
				everyStep(t, op)
			}
			for n := range trials {
				// Each round starts one fault further on, so that a fault meets every variant of the job.
				f := kinds[(seed+2*i+n+n/len(kinds))%len(kinds)]
				counts.addTrial(op, f, t.run(op, f))
			}
		}})
	}
	runScenarios(t, options, atOnce, scenarios...)
}

// withDisks gives hosts a disk that can fill, and that loses with the power what has not been synced.
func withDisks(hosts []lab.Flavour) (all []lab.Flavour) {
	for _, flavour := range hosts {
		all = append(all, flavour|lab.Ext4)
	}
	return all
}

// killAtEveryStep kills the job at its first step boundary, then at its second, and so on until it has no more.
func (t *trial) killAtEveryStep(op operation) {
	for step, injected := 1, true; injected; step++ {
		injected = false
		for range max(op.variants, 1) {
			f := fault{killAtStep, func(t *trial) attempt { return t.runWithFault(step, kill) }}
			if end := t.run(op, f); end != doneBefore {
				t.counts.addTrial(op, f, end)
				injected = true
			}
		}
	}
}
