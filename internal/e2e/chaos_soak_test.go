//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestSoak takes one cluster through random operations, of which every third has a random fault. Without SEED, it draws one.
func TestSoak(t *testing.T) {
	seed, kinds := setting("SEED", 1+rand.N(1_000_000)), chosenFaults(t)
	t.Logf("SEED=%d", seed)
	counts := startCounting(t, seed)
	const members = 4
	hosts := withDisks(append(lab.Hosts(members, lab.Docker), lab.Kubernetes))
	runScenarios(t, lab.Options{Etcd: []string{lab.DefaultEtcd, olderEtcd}}, 1, scenario{"soak", hosts, func(c *cluster) {
		t := newTrial(c, counts, rand.New(rand.NewPCG(uint64(seed), 0)))
		t.changesType = true
		// A restore changes the cluster's ID, so only a label lets the retention know the backups from before it.
		t.vars["etcdspray_cluster_label"] = "soak"
		t.drawHabits()
		t.deployWithAPIServers(members)
		operations := soakOperations()
		for n := range setting("OPERATIONS", 50) {
			op, f := operations[t.seeds.IntN(len(operations))], noFault()
			if op.mostMembers = members; n%3 == 2 {
				f = kinds[t.seeds.IntN(len(kinds))]
			}
			counts.addTrial(op, f, t.run(op, f))
			t.eventually("status finds no problem", func() bool { return t.cluster.run("status").code == 0 })
		}
	}})
}

func soakOperations() []operation {
	always := func(args string) func(*trial) string { return func(*trial) string { return args } }
	return append(slices.DeleteFunc(etcdOperations(), func(op operation) bool { return op.startsEmpty }),
		operation{name: "replace", next: func(t *trial) string { return "member replace --yes " + t.anyVoter().Name }},
		operation{name: "renew", next: always("certs renew --allow-restart --allow-downtime")},
		operation{name: "defrag", next: always("defrag"), startsNoMember: true},
		operation{
			name: "api-flag",
			next: func(t *trial) string {
				t.vars["event_ttl_duration"] = fmt.Sprint(2+t.number(), "h")
				return "apply --allow-downtime"
			},
			isDone: func(t *trial) {
				t.contains(t.on(t.servers()[0], "pgrep -a -x kube-apiserver"), "--event-ttl="+t.vars["event_ttl_duration"])
			},
		})
}
