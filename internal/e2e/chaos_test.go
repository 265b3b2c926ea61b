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

// outcomeCounts counts how trials ended, by operation and fault.
type outcomeCounts struct {
	sync.Mutex
	counts map[string]int
}

func (t *outcomeCounts) add(op operation, f fault, end outcome) {
	t.Lock()
	defer t.Unlock()
	for _, key := range []string{"trials", "operation: " + op.name, "fault: " + f.name, "outcome: " + string(end)} {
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
	results := &outcomeCounts{counts: map[string]int{}}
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
		if op.withAPIServer {
			hosts = slices.Concat(hosts, lab.Hosts(1, lab.Kubernetes))
		}
		scenarios = append(scenarios, scenario{op.name, hosts, func(c *cluster) {
			tr := newTrial(c, op, rand.New(rand.NewPCG(uint64(seed), uint64(i))))
			if os.Getenv("EVERY_STEP") != "" {
				tr.killAtEveryStep(results)
			}
			for n := range setting("TRIALS", 1) {
				// Each round starts one fault further on, so that a fault meets every variant of the job.
				f := kinds[(seed+i+n+n/len(kinds))%len(kinds)]
				results.add(op, f, tr.run(f))
			}
		}})
	}
	runScenarios(t, lab.Options{Etcd: []string{lab.DefaultEtcd, "3.5.36"}}, len(scenarios), scenarios...)
}

// killAtEveryStep kills the job at its first step boundary, then at its second, and so on until it has no more.
func (t *trial) killAtEveryStep(results *outcomeCounts) {
	for step, injected := 1, true; injected; step++ {
		injected = false
		for range max(t.operation.variants, 1) {
			f := fault{killAtStep, func(t *trial, _ *lab.Host) attempt { return t.runWithFault(step, kill) }}
			if end := t.run(f); end != doneBefore {
				results.add(t.operation, f, end)
				injected = true
			}
		}
	}
}
