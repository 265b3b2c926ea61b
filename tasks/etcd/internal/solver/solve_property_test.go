package solver

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// sometimes draws true about once in n times. rapid favours small numbers, so they are scattered first.
func sometimes(t *rapid.T, n uint64, label string) bool {
	x := rapid.Uint64().Draw(t, label) * 0x9e3779b97f4a7c15
	return (x>>32)%n == n-1
}

func drawHost(t *rapid.T, i int) machine {
	m := machine{name: fmt.Sprint("m", i), role: Permanent}
	switch {
	case sometimes(t, 6, "unlisted"):
		m.role = Unlisted
	case sometimes(t, 6, "bootstrap"):
		m.role = Bootstrap
	}
	m.sshDown, m.outOfScope, m.cutOff = sometimes(t, 12, "ssh down"), sometimes(t, 12, "out of scope"), sometimes(t, 25, "cut off")
	return m
}

// drawMember gives a host its part in a cluster that exists.
func drawMember(t *rapid.T, w *world, m *machine) {
	switch {
	case w.count(machine.votes) == 0 || !sometimes(t, 3, "no voter"):
		m.listedAs = Voter
	case w.count(machine.learns) == 0 && sometimes(t, 2, "learner"):
		m.listedAs = Learner
	}
	if m.listedAs != NotMember {
		m.published, m.disk, m.defined, m.process, m.wired = true, ownData, true, true, m.votes()
	}
	switch {
	case sometimes(t, 8, "stopped"):
		m.process = false
	case sometimes(t, 20, "wiped"):
		m.disk, m.defined, m.process = blank, false, false
	case sometimes(t, 30, "other-cluster"):
		m.disk, m.defined, m.process = foreignData, true, true
	case m.listedAs == NotMember && sometimes(t, 8, "removed and not wiped"):
		m.disk, m.defined = ownData, true
	case m.learns() && sometimes(t, 3, "catching up"):
		m.published = false
	case m.learns() && sometimes(t, 2, "only added") || sometimes(t, 30, "added as a voter"):
		m.published, m.disk, m.defined, m.process = false, blank, false, false
	}
	m.retiredMarker = m.role == Bootstrap && m.listedAs == NotMember && sometimes(t, 2, "retired")
}

// drawFirstStart leaves the hosts empty, or as a first start that was cut short leaves them.
func drawFirstStart(t *rapid.T, w *world) {
	begun := sometimes(t, 2, "begun")
	for i := range w.machines {
		m := &w.machines[i]
		m.retiredMarker = m.role == Bootstrap && sometimes(t, 4, "retired")
		if begun && m.role == Permanent {
			m.firstStartMarker, m.listedAs = true, Voter
			if sometimes(t, 3, "started") {
				m.disk, m.defined, m.process = ownData, true, true
			}
		}
	}
	if w.writable() {
		for i, m := range w.machines {
			w.machines[i].published = m.up()
		}
	}
}

// drawCommand stands for apply, apply --prune, member remove and member replace.
func drawCommand(t *rapid.T, w *world) {
	reconfigure, upgrade := sometimes(t, 2, "reconfigure"), sometimes(t, 3, "upgrade")
	prune, targeted := sometimes(t, 2, "prune"), sometimes(t, 4, "targeted")
	for i := range w.machines {
		m := &w.machines[i]
		m.oldSettings = reconfigure && m.defined && !sometimes(t, 4, "changed")
		m.oldMinor, m.oldURL = m.oldSettings && upgrade, m.oldSettings && sometimes(t, 6, "readdressed")
		m.mayRemove = !targeted && prune && m.role == Unlisted && !m.outOfScope && m.disk != foreignData
		m.outOfScope = m.outOfScope || targeted
	}
	if targeted {
		m := &w.machines[rapid.IntRange(0, len(w.machines)-1).Draw(t, "target")]
		m.outOfScope, m.mayReplace = false, m.role != Unlisted && !m.sshDown && sometimes(t, 2, "replace")
		m.mayRemove = !m.mayReplace
	}
}

func drawWorld(t *rapid.T) *world {
	exists := !sometimes(t, 8, "new")
	w := &world{allRewirable: !sometimes(t, 5, "limit"), allowDowntime: sometimes(t, 4, "downtime")}
	w.apiServers = exists && !sometimes(t, 3, "standalone")
	for i := range rapid.IntRange(1, 7).Draw(t, "hosts") {
		w.machines = append(w.machines, drawHost(t, i))
		if exists {
			drawMember(t, w, &w.machines[i])
		}
	}
	// An inventory without members is refused earlier.
	if w.count(func(m machine) bool { return m.role != Unlisted }) == 0 {
		w.machines[0].role = Permanent
	}
	if !exists {
		drawFirstStart(t, w)
	}
	w.elect(rapid.SampledFrom(w.machines).Draw(t, "no leader").name)
	drawCommand(t, w)
	return w
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// converge plans and acts as apply does. It returns the world after each step, and what stopped the run.
func converge(t failer, w *world) (after []*world, stop error) {
	t.Helper()
	for range 2 {
		steps, err := Solve(w.observe())
		if err != nil {
			return after, err
		}
		leader, leaderIsDone := w.leader, false
		for i, m := range steps {
			if m.Action == Restart && w.machine(m.Members[0].Name).up() {
				if leaderIsDone {
					t.Fatalf("the leader %s does not restart last: %s", leader, describe(steps...))
				}
				leaderIsDone = m.Members[0].Name == leader
			}
			switch err := w.apply(m); {
			case errors.Is(err, errStalled):
				return after, err
			case err != nil:
				t.Fatalf("step %d of [%s]: %v\n%+v", i+1, describe(steps...), err, w.machines)
			}
			after = append(after, w.clone())
		}
		if steps[0].Action != StartAll {
			return after, nil
		}
		if !w.canList() {
			return after, errStalled
		}
	}
	t.Fatalf("it starts all members a second time\n%s", w)
	return nil, nil
}

// forRandomWorlds is seeded, unless -rapid.seed or -rapid.checks says otherwise.
func forRandomWorlds(t *testing.T, property func(*rapid.T, *world)) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "5000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) { property(t, drawWorld(t)) })
}

func TestEveryPlanIsSafe(t *testing.T) {
	played := map[Action]int{}
	forRandomWorlds(t, func(t *rapid.T, w *world) {
		steps, _ := Solve(w.observe())
		for _, m := range steps {
			played[m.Action]++
		}
		_, _ = converge(t, w)
	})
	for v := range Wipe + 1 {
		if played[v] == 0 && !t.Failed() {
			t.Errorf("no plan has the action %s", describe(Step{Action: v}))
		}
	}
}

func TestEveryPlanEndsAsTheInventoryAsks(t *testing.T) {
	forRandomWorlds(t, func(t *rapid.T, w *world) {
		if _, err := converge(t, w); err != nil || !w.canList() {
			return
		}
		for i, m := range w.machines {
			switch {
			case m.wired != m.votes():
				t.Fatalf("the API servers do not list exactly the voters\n%s", w)
			case m.mayRemove && m.listedAs != NotMember:
				t.Fatalf("%s is still a member\n%s", m.name, w)
			case m.changeable() && m.role == Permanent && !m.mayRemove && (!m.votes() || !m.answers() || m.oldSettings):
				t.Fatalf("%s is not as it should be\n%s", m.name, w)
			case m.changeable() && w.relieved(&m) && (m.listedAs != NotMember || m.disk != blank):
				t.Fatalf("%s has not retired\n%s", m.name, w)
			}
			w.machines[i].mayReplace = false
		}
		steps, err := Solve(w.observe())
		if err != nil || slices.ContainsFunc(steps, func(m Step) bool { return m.Action != Rewire }) {
			t.Fatalf("a second run gives [%s], %v\n%s", describe(steps...), err, w)
		}
	})
}

func TestRunThatIsCutShortResumesToTheSameEnd(t *testing.T) {
	forRandomWorlds(t, func(t *rapid.T, w *world) {
		plan, _ := Solve(w.observe())
		after, err := converge(t, w)
		if err != nil || slices.ContainsFunc(after, func(w *world) bool { return !w.canList() }) {
			return
		}
		for i, resumed := range after[:len(after)-1] {
			if _, err := converge(t, resumed); err != nil || resumed.String() != w.String() {
				t.Fatalf("cut after step %d of [%s], it ends with %v and\n%s\nand not\n%s", i+1, describe(plan...), err, resumed, w)
			}
		}
	})
}
