package rollout

import (
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/solver"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest"
)

// solved gives the steps of the main cluster, and why its members would restart.
func solved(t *testing.T, want *spec.Cluster, observed *state.Etcd, request Request) (steps, drift string) {
	t.Helper()
	request.Clients.AllUsable = true
	rollouts, err := newPlanner(want, observed, request).solve()
	if err != nil {
		t.Fatal(err)
	}
	actions := map[solver.Action]string{
		solver.Rewire: "rewire", solver.AddLearner: "add", solver.Start: "start", solver.Promote: "promote",
		solver.Restart: "restart", solver.Remove: "remove", solver.Wipe: "wipe",
	}
	var lines, reasons []string
	for _, s := range rollouts[0].steps {
		words := []string{actions[s.action]}
		for _, m := range s.members {
			words = append(words, m.Name)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	for _, m := range rollouts[0].members {
		reasons = append(reasons, m.drift...)
	}
	slices.Sort(reasons)
	return strings.Join(lines, ", "), strings.Join(slices.Compact(reasons), ", ")
}

func TestSettingsCompareByMeaning(t *testing.T) {
	for _, kind := range []spec.Type{spec.TypeHost, spec.TypeDocker, spec.TypeKubeadm} {
		foreign := statetest.Foreign(kind)
		for origin, f := range map[string]statetest.Files{"adopted": foreign, "rewritten": foreign.Rewritten(t)} {
			for _, c := range []struct{ vars, want string }{
				{"unrelated=1", ""},
				{"etcd_deployment_type=" + string(kind) + " etcd_version=3.5.16 etcd_data_dir=/var/lib/etcd", ""},
				{"etcd_snapshot_count=10000 etcd_peer_client_auth=yes etcd_experimental_initial_corrupt_check=true", ""},
				{"etcd_max_wals=5 etcd_log_level=info", ""},
				{`{"etcd_extra_vars": {"feature-gates": "InitialCorruptCheck=true"}}`, ""},
				{"etcd_snapshot_count=20000", "snapshot-count"},
				{`{"etcd_extra_vars": {"ETCD_MAX_TXN_OPS": 256, "GOGC": 50}}`, "GOGC, max-txn-ops"},
				{"etcd_version=3.5.33", "version 3.5.16 to 3.5.33"},
			} {
				t.Run(string(kind)+"/"+origin+"/"+c.vars, func(t *testing.T) {
					wantSteps := "rewire n1 n2 n3"
					if c.want != "" {
						wantSteps = "restart n2, restart n3, restart n1, " + wantSteps
					}
					want, observed := f.Observe(t, "n1 n2 n3", c.vars)
					if steps, drift := solved(t, want, observed, Request{}); drift != c.want || steps != wantSteps {
						t.Fatalf("got [%s] for %q, want [%s] for %q", steps, drift, wantSteps, c.want)
					}
				})
			}
		}
	}
}

func TestDockerLimitsCompareByMeaning(t *testing.T) {
	for limit, wantDrift := range map[string]string{"512Mi": "", "536870912": "", "1G": "container options"} {
		want, observed := statetest.Foreign(spec.TypeDocker).Observe(t, "n1 n2 n3", "etcd_memory_limit="+limit)
		if _, drift := solved(t, want, observed, Request{}); drift != wantDrift {
			t.Errorf("%s: the drift is %q", limit, drift)
		}
	}
}

func TestOrderOfTheGroupRenamesNothing(t *testing.T) {
	want, observed := statetest.Foreign(spec.TypeHost).Observe(t, "n4 n3 n1 n2")
	if steps, _ := solved(t, want, observed, Request{}); steps != "add n4, start n4, promote n4, rewire n1 n2 n3 n4" {
		t.Errorf("got %s", steps)
	}
	for host, name := range map[string]string{"n1": "etcd1", "n2": "etcd2", "n3": "etcd3", "n4": "etcd4"} {
		if got := want.Main().Member(host).Name; got != name {
			t.Errorf("%s is named %s, and not %s", host, got, name)
		}
	}
}

func TestRemovalTakesOnlyTheMemberThatIsMeant(t *testing.T) {
	for _, c := range []struct {
		hosts   string
		request Request
		want    string
	}{
		{"n2 n3", Request{}, "rewire n2 n3 etcd1"},
		{"n2 n3", Request{Prune: true}, "rewire n2 n3, remove etcd1"},
		{"n2 n3", Request{Remove: "etcd1"}, "rewire n2 n3, remove etcd1"},
		{"n1 n2 n3", Request{Remove: "etcd1"}, "rewire n2 n3, remove n1, wipe n1"},
		{"n1 n2 n3", Request{Remove: "n1"}, "rewire n2 n3, remove n1, wipe n1"},
	} {
		want, observed := statetest.Foreign(spec.TypeHost).Observe(t, c.hosts)
		// Only their peer URLs are left to tie the members to their hosts.
		for _, s := range observed.Main().Instances {
			s.Member = nil
		}
		want, observed = state.Match(want, observed)
		if steps, _ := solved(t, want, observed, c.request); steps != c.want {
			t.Errorf("with %s and %+v: got %s, want %s", c.hosts, c.request, steps, c.want)
		}
	}
}
