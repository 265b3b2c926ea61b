package main

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/etcdspray/etcdspray/internal/recording"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
)

var (
	update     = flag.Bool("update", false, "rewrite the expected plans")
	recordHere = flag.Bool("record", false, "record the hosts of the inventory in the working directory, as `make recordings` does")
)

// dryRuns are tried on every state. FIRST and LAST stand for hosts.
var dryRuns = []string{
	"status",
	"status --format prometheus",
	"plan --detailed-exitcode --diff",
	"plan --format json --limit FIRST",
	"plan --tags etcd -e etcd_max_wals=7",
	"plan --tags etcd -e etcd_events_cluster_enabled=true",
	"plan --tags etcd -e etcd_version=3.7.4 -e etcd_binary_checksum=sha256:" + strings.Repeat("0", 64),
	"plan -e kubelet_max_pods=50 -e kube_apiserver_node_port_range=20000-32767",
	"member remove --check LAST",
	"member replace --check LAST",
	"restore --check ../saved.db",
	"restore --check --from-member FIRST",
	"defrag --check",
	"certs renew --check",
	"certs rotate-ca --check",
	"reset --check",
}

// kubernetesDryRuns are tried on the states that have a control plane, or are about to.
var kubernetesDryRuns = []string{
	"plan -e kube_service_addresses=10.9.0.0/16 -e kube_encrypt_secret_data=true",
	"plan -e kube_encrypt_secret_data=true -e kube_proxy_sync_period=45s -e containerd_limit_core=0",
	"plan --allow-downtime -e etcd_max_wals=7 -e kubelet_max_pods=50",
	"upgrade --check -e kube_version=1.34.9 " + checksums("kubeadm", "kubectl", "kubelet"),
	"node remove --check FIRST",
	"node remove --check LAST",
	"adopt --check",
	"certs",
	"certs renew --check --allow-restart",
}

func checksums(programs ...string) (flags string) {
	for _, program := range programs {
		flags += " -e " + program + "_binary_checksum=sha256:" + strings.Repeat("0", 64)
	}
	return strings.TrimSpace(flags)
}

// TestPlans runs the commands on states that were recorded in the lab, and compares all that they print.
func TestPlans(t *testing.T) {
	if *recordHere {
		recordState(t)
		return
	}
	states := orFail(filepath.Glob("testdata/states/*/hosts.json"))
	if len(states) == 0 {
		t.Fatal("there are no states")
	}
	for _, file := range states {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			t.Chdir(filepath.Dir(file))
			t.Setenv("HOME", t.TempDir())
			compare(t, "plans.txt", replayState(t))
		})
	}
}

func replayState(t *testing.T) (printed string) {
	state := orFail(recording.Load("hosts.json"))
	// The clock stands where it stood, so no certificate ages and no timeout takes time.
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(state.Taken))
		printed = runAll(t, state, state.Replay)
	})
	check(t, state.Check())
	return printed
}

func recordState(t *testing.T) {
	state := recording.New()
	runAll(t, state, state.Record)
	check(t, state.Save("hosts.json"))
}

func runAll(t *testing.T, state *recording.Recording, connect workflow.Connector) string {
	var all bytes.Buffer
	commands := dryRuns
	if bytes.Contains(orFail(os.ReadFile("inventory/hosts.ini")), []byte("[kube_control_plane]")) {
		commands = slices.Concat(dryRuns, kubernetesDryRuns)
	}
	for _, command := range commands {
		if hosts := slices.Sorted(maps.Keys(state.Hosts)); len(hosts) > 0 {
			command = strings.NewReplacer("FIRST", hosts[0], "LAST", hosts[len(hosts)-1]).Replace(command)
		}
		log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
		check(t, err)
		var out bytes.Buffer
		a := &app{out: &out, console: ui.NewConsole(log), connect: connect}
		code := a.run(t.Context(), append(strings.Fields(command), "-i", "inventory"))
		check(t, log.Close())
		fmt.Fprintf(&all, "$ etcdspray %s\n%s%s[exit %d]\n\n", command, orFail(os.ReadFile(log.Name())), &out, code)
	}
	return all.String()
}

func compare(t *testing.T, file, got string) {
	if *update {
		check(t, os.WriteFile(file, []byte(got), 0o644))
	}
	if want := string(orFail(os.ReadFile(file))); got != want {
		t.Errorf("%s differs; if that is meant, `make plans` rewrites it:\n%s", file, udiff.Unified("want", "got", want, got))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
