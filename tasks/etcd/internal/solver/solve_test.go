package solver

import (
	"strings"
	"testing"
)

// parseWorld reads hosts such as "e1 voter leads; e2 voter stopped; e3". The first word of each is its name.
func parseWorld(t *testing.T, text string) *world {
	t.Helper()
	w := &world{allRewirable: true}
	for entry := range strings.SplitSeq(text, ";") {
		words := strings.Fields(entry)
		m := machine{name: words[0], role: Permanent}
		run := func() { m.published, m.disk, m.defined, m.process = true, ownData, true, true }
		empty := func() { m.disk, m.defined, m.process = blank, false, false }
		traits := map[string]func(){
			"voter":         func() { run(); m.listedAs, m.wired = Voter, true },
			"learner":       func() { run(); m.listedAs = Learner },
			"leads":         func() { w.leader = m.name },
			"bootstrap":     func() { m.role = Bootstrap },
			"unlisted":      func() { m.role = Unlisted },
			"stopped":       func() { m.process = false },
			"wiped":         empty,
			"unstarted":     func() { empty(); m.published = false },
			"unpublished":   func() { m.published = false },
			"data":          func() { m.disk, m.defined = ownData, true },
			"other-cluster": func() { m.disk, m.defined, m.process = foreignData, true, true },
			"dead":          func() { m.sshDown, m.process = true, false },
			"cut-off":       func() { m.cutOff = true },
			"limited":       func() { m.outOfScope = true },
			"changed":       func() { m.oldSettings = true },
			"upgraded":      func() { m.oldSettings, m.oldMinor = true, true },
			"readdressed":   func() { m.oldSettings, m.oldURL = true, true },
			"first-start":   func() { m.firstStartMarker = true },
			"retired":       func() { m.retiredMarker = true },
			"remove":        func() { m.mayRemove = true },
			"replace":       func() { m.mayReplace = true },
			"+api":          func() { w.apiServers = true },
			"+api-limit":    func() { w.allRewirable = false },
			"+downtime":     func() { w.allowDowntime = true },
		}
		for _, word := range words[1:] {
			if traits[word] == nil {
				t.Fatalf("no trait is named %s", word)
			}
			traits[word]()
		}
		w.machines = append(w.machines, m)
	}
	return w
}

func TestSolve(t *testing.T) {
	for _, c := range []struct{ name, world, want string }{
		{"a new cluster starts whole", "e1; e2; e3", "create e1 e2 e3, rewire e1 e2 e3"},
		{"a first start is repeated", "e1 first-start data; e2 first-start; e3 first-start", "create e1 e2 e3, rewire e1 e2 e3"},
		{"a right cluster stays", "e1 voter leads; e2 voter; e3 voter", "rewire e1 e2 e3"},

		{"one grows to three", "e1 voter leads; e2; e3", "add e2, start e2, promote e2, add e3, start e3, promote e3, rewire e1 e2 e3"},
		{"a join resumes after the add", "e1 voter leads; e2 learner unstarted", "start e2, promote e2, rewire e1 e2"},
		{"a join resumes after the start", "e1 voter leads; e2 learner", "promote e2, rewire e1 e2"},
		{"a learner without URLs starts again", "e1 voter leads; e2 learner unpublished", "start e2, promote e2, rewire e1 e2"},
		{"an unfinished join goes first", "e1 voter leads; e2; e3 learner", "promote e3, add e2, start e2, promote e2, rewire e1 e2 e3"},
		{"a wiped learner joins anew", "e1 voter leads; e2 learner wiped", "remove e2, add e2, start e2, promote e2, rewire e1 e2"},
		{"a replaced bootstrap member joins anew", "b1 bootstrap voter leads; b2 bootstrap learner data stopped replace",
			"remove b2, wipe b2, add b2, start b2, promote b2, rewire b1 b2"},
		{"a voter that another tool only added is started", "e1 voter; e2 voter unstarted", "start-all e1 e2"},

		{"an unlisted member stays", "e1 voter leads; e2 voter; e3 voter unlisted", "rewire e1 e2 e3"},
		{"rewiring precedes a removal", "e1 voter leads unlisted remove; e11 voter; e12 voter", "rewire e11 e12, remove e1, wipe e1"},
		{"an unreachable member is removed", "e1 voter dead remove; e2 voter leads limited; e3 voter limited", "rewire e2 e3, remove e1"},
		{"the dead leave first and the leader last",
			"e1 voter leads unlisted remove; e2 voter unlisted remove; e3 voter dead unlisted remove; e4 voter",
			"rewire e4, remove e3, remove e2, wipe e2, remove e1, wipe e1"},
		{"a dead member leaves before its successor joins", "e1 voter leads; e2 voter; e3 voter dead unlisted remove; e4",
			"remove e3, add e4, start e4, promote e4, rewire e1 e2 e4"},
		{"a dead member leaves before a restart", "e1 voter leads; e2 voter changed; e3 voter; e4 voter dead unlisted remove",
			"remove e4, restart e2, rewire e1 e2 e3"},
		{"a wiped first host is replaced", "e1 voter wiped replace; e2 voter leads limited; e3 voter limited",
			"remove e1, wipe e1, add e1, start e1, promote e1, rewire e1 e2 e3"},
		{"a healthy member is unwired before it is replaced", "e1 voter leads replace; e2 voter limited; e3 voter limited",
			"rewire e2 e3, remove e1, wipe e1, add e1, start e1, promote e1, rewire e1 e2 e3"},
		{"an even number does not block a repair", "e1 voter leads; e2 voter; e3 voter; e4 voter stopped",
			"restart e4, rewire e1 e2 e3 e4"},

		{"the leader restarts last", "e1 voter leads changed; e2 voter changed; e3 voter changed",
			"restart e2, restart e3, restart e1, rewire e1 e2 e3"},
		{"a repair wins the margin for a restart", "e1 voter leads changed; e2 voter changed; e3 voter stopped",
			"restart e3, restart e2, restart e1, rewire e1 e2 e3"},
		{"a limit narrows restarts, and not the list", "e1 voter leads changed limited; e2 voter changed; e3 voter changed limited",
			"restart e2, rewire e1 e2 e3"},
		{"each new URL is wired at once", "e1 voter leads readdressed; e2 voter readdressed; e3 voter",
			"restart e2, rewire e1 e2 e3, restart e1, rewire e1 e2 e3, rewire e1 e2 e3"},
		{"a lone member restarts with consent", "e1 voter leads changed +downtime", "restart e1, rewire e1"},
		{"a stopped cluster starts together", "e1 voter stopped; e2 voter stopped; e3 voter dead", "start-all e1 e2"},

		{"a bootstrap member starts alone", "b bootstrap", "create b, rewire b"},
		{"it starts for hosts that do not exist yet", "e1 dead limited; e2 dead limited; b bootstrap", "create b, rewire b"},
		{"it is not needed beside permanent hosts", "e1; b bootstrap", "create e1, rewire e1"},
		{"it hands over", "e1; e2; b bootstrap voter leads +api",
			"add e1, start e1, promote e1, add e2, start e2, promote e2, rewire e1 e2, remove b, wipe b"},
		{"it stays while a permanent member is missing", "e1; e2 limited; b bootstrap voter leads",
			"add e1, start e1, promote e1, rewire e1 b"},
		{"it stays while one is unhealthy", "e1 voter; e2 voter; e3 voter dead; b bootstrap voter leads", "rewire e1 e2 e3 b"},
		{"it stays while an API server cannot be rewired", "e1 voter; b bootstrap voter leads +api-limit", "rewire e1 b"},
		{"it is not restarted on its way out", "e1 voter leads; b bootstrap voter changed", "rewire e1, remove b, wipe b"},
		{"its wipe resumes", "e1 voter leads; b bootstrap data", "rewire e1, wipe b"},
		{"it does not come back", "e1 voter leads; b bootstrap retired", "rewire e1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := parseWorld(t, c.world)
			steps, err := Solve(w.observe())
			if got := describe(steps...); err != nil || got != c.want {
				t.Fatalf("got  %s, %v\nwant %s", got, err, c.want)
			}
			_, _ = converge(t, w)
		})
	}
}

func TestSolveRefuses(t *testing.T) {
	const unreachable = " is unreachable, and may hold the data of a cluster, so no new one is created; " +
		"bring it back, or take it out of the inventory"
	const replace = "; `etcdspray member replace e1 --yes` makes it a fresh member, and keeps any old data aside"
	for _, c := range []struct{ name, world, want string }{
		{"a reinstalled member", "e1 voter wiped; e2 voter leads; e3 voter", "e1 is a member, and its data is gone" + replace},
		{"another cluster's member", "e1 other-cluster; e2 voter leads; e3 voter",
			"e1 runs another etcd cluster than the other hosts" + replace},
		{"a removed member's data", "e1 data; e2 voter leads", "e1 has etcd data, and is not a member" + replace},

		{"a second learner", "e1 voter leads; e2; x learner unlisted",
			"e2 cannot join while x is a learner; finish that join, or run `etcdspray member remove x --yes`"},
		{"a join beside a dead member", "e1 voter leads; e2 voter; e3 voter dead; e4",
			"etcd lets e4 join only when more members are healthy; repair or remove e3 first"},
		{"a removal that costs quorum", "e1 voter leads; e2 voter remove; e3 voter dead",
			"removing e2 would leave 1 healthy of 2 members, which is no quorum; repair or remove e3 first"},
		{"removing the last member", "e1 voter leads remove", "no member would be left; add another first, or use `etcdspray reset`"},
		{"replacing the only member", "e1 voter leads replace", "e1 is the only member; add another first, or use `etcdspray reset`"},
		{"restarting one of two", "e1 voter leads; e2 voter changed",
			"restarting e2 would cost quorum: it takes 2 of 2 members, and 1 would be left; " +
				"add members, or pass --allow-downtime to accept a pause"},
		{"a restart beside a dead member", "e1 voter leads; e2 voter changed; e3 voter dead",
			"restarting e2 would cost quorum: it takes 2 of 3 members, and 1 would be left; " +
				"repair or remove e3 first, or pass --allow-downtime to accept a pause"},
		{"an upgrade beside a dead member", "e1 voter leads upgraded +downtime; e2 voter upgraded; e3 voter dead",
			"a change of minor version needs every member healthy; repair or remove e3 first"},
		{"lost quorum", "e1 voter; e2 voter wiped; e3 voter dead",
			"quorum is lost: it takes 2 of 3 members, and only 1 are reachable and have data; bring the others back, " +
				"or run `etcdspray restore --from-member NAME --yes` with the survivor that `etcdspray status` names"},
		{"no quorum outside the limit", "e1 voter limited; e2 voter stopped limited",
			"the cluster has no quorum, and this run may change no member; see `etcdspray status`"},

		{"an empty cluster under API servers", "e1 +api; b bootstrap",
			"the API servers are wired to an etcd cluster, and no reachable host has its data; " +
				"an empty cluster would take away every object, so bring the hosts back or run `etcdspray restore FILE --yes`"},
		{"creating without a member", "e1; e2 dead", "e2" + unreachable},
		{"creating without the bootstrap host", "e1; b bootstrap dead", "b" + unreachable},
		{"creating under a limit", "e1; e2 limited",
			"a new cluster starts with all its members, and this run leaves out e2; see --limit and --tags"},
		{"creating on a retired host", "e1 dead limited; b bootstrap retired",
			"b has handed its cluster over already, and bootstraps no second one; list the permanent members in the group etcd"},
		{"creating by member replace", "e1 replace",
			"no reachable host has a cluster whose members could change; `etcdspray apply` creates one"},
	} {
		t.Run(c.name, func(t *testing.T) {
			steps, err := Solve(parseWorld(t, c.world).observe())
			if err == nil || err.Error() != c.want || steps != nil {
				t.Fatalf("got  [%s], %v\nwant %s", describe(steps...), err, c.want)
			}
		})
	}
}

func TestJoinerThatNeverStartsLeavesTheClusterWritable(t *testing.T) {
	w := parseWorld(t, "e1 voter leads; e2 cut-off; e3")
	if _, stop := converge(t, w); stop == nil || !w.writable() || !w.machine("e2").learns() {
		t.Fatalf("the run ends with %v, and\n%s", stop, w)
	}
}
