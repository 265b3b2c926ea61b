package etcd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The simulator is etcd and its hosts as they really are. It shares no logic with the board:
// it shows the solver only what a run could observe, and judges each move by etcd's own rules.

type disk int

const (
	blank disk = iota
	ownData
	foreignData
)

// machine is a host with its member, or a member whose host the inventory has forgotten.
type machine struct {
	name                string
	role                role
	sshDown, outOfScope bool

	listedAs standing
	// published tells that the member has announced its URLs at some time.
	published        bool
	disk             disk
	defined, process bool
	// cutOff is a host whose process reaches no peer, however often it starts.
	cutOff bool

	oldSettings, oldMinor, oldURL bool
	foundingMarker, retiredMarker bool
	mayRemove, mayReplace         bool
	// wired tells that the API servers list the member.
	wired bool
}

type world struct {
	machines []machine
	leader   string

	apiServers, allRewirable, allowDowntime bool
}

// errStalled is a start that never becomes healthy. The runner stops there.
var errStalled = errors.New("stalled")

func (w world) clone() *world {
	w.machines = slices.Clone(w.machines)
	return &w
}

func (w *world) machine(name string) *machine {
	return &w.machines[slices.IndexFunc(w.machines, func(m machine) bool { return m.name == name })]
}

func (w *world) count(match func(machine) bool) (n int) {
	for _, m := range w.machines {
		if match(m) {
			n++
		}
	}
	return n
}

func (m machine) votes() bool      { return m.listedAs == voter }
func (m machine) learns() bool     { return m.listedAs == learner }
func (m machine) answers() bool    { return m.process && m.disk == ownData && m.listedAs != outside }
func (m machine) up() bool         { return m.votes() && m.answers() && !m.cutOff }
func (m machine) changeable() bool { return !m.sshDown && !m.outOfScope }

func isMajority(part, whole int) bool { return 2*part > whole }

func (w *world) writable() bool { return isMajority(w.count(machine.up), w.count(machine.votes)) }

func (w *world) elect(without string) {
	if i := slices.IndexFunc(w.machines, func(m machine) bool { return m.up() && m.name != without }); i >= 0 {
		w.leader = w.machines[i].name
	}
}

// inSight reports whether a run can get the member list, which takes a voter on a host in reach.
func (w *world) inSight() bool {
	return w.count(func(m machine) bool { return !m.sshDown && m.votes() && m.answers() }) > 0
}

func (w *world) observe() *board {
	b := &board{listed: w.inSight(), inUse: w.apiServers, allRewirable: w.allRewirable, allowDowntime: w.allowDowntime}
	anyData := w.count(func(m machine) bool { return !m.sshDown && m.disk != blank }) > 0
	for _, m := range w.machines {
		s := &seat{name: m.name, role: m.role, seen: !m.sshDown, usable: m.changeable(), evicted: m.mayRemove, replaced: m.mayReplace}
		if s.seen {
			s.hasData, s.running, s.leftovers = m.disk != blank, m.process, m.defined || m.disk != blank
			s.stranger, s.founding, s.retired = b.listed && m.process && m.disk == foreignData, m.foundingMarker, m.retiredMarker
		}
		if s.usable && m.role != unlisted && m.defined {
			s.drifted, s.changesMinor, s.changesURL = m.oldSettings, m.oldMinor, m.oldURL
		}
		switch {
		case b.listed && m.listedAs != outside:
			s.standing, s.started, s.healthy = m.listedAs, m.published, m.up() && w.writable()
			s.running, s.leads = s.running || m.answers() && !m.cutOff, s.healthy && m.name == w.leader
		case !b.listed && (s.hasData || anyData && m.votes() && m.role == permanent):
			s.standing, s.started = voter, true
		}
		b.seats = append(b.seats, s)
	}
	return b
}

// apply makes a move, or says which rule it breaks.
func (w *world) apply(mv move) error {
	var targets []*machine
	for _, s := range mv.seats {
		m := w.machine(s.name)
		if mv.verb != rewire && !m.changeable() && (mv.verb != remove || !m.mayRemove) {
			return fmt.Errorf("%s is out of scope", m.name)
		}
		targets = append(targets, m)
	}
	if len(targets) == 0 {
		return errors.New("it concerns nobody")
	}
	switch mv.verb {
	case found:
		return w.found(targets)
	case revive:
		return w.revive(targets)
	case rewire:
		return w.rewire(targets)
	}
	err := map[verb]func(*machine) error{
		addLearner: w.addLearner, start: w.start, promote: w.promote, restart: w.restart, remove: w.remove, wipe: w.wipe,
	}[mv.verb](targets[0])
	if !w.writable() && (err == nil || errors.Is(err, errStalled)) {
		return errors.New("quorum is lost")
	}
	return err
}

func launchAll(targets ...*machine) (err error) {
	for _, m := range targets {
		m.defined, m.process, m.oldSettings, m.oldMinor, m.oldURL = true, true, false, false, false
		m.disk = max(m.disk, ownData)
		if m.cutOff || m.disk == foreignData || m.listedAs == outside {
			err = errStalled
		} else {
			m.published = true
		}
	}
	return err
}

func (w *world) found(founders []*machine) error {
	kind := founders[0].role
	if kind == unlisted || w.count(func(m machine) bool { return m.role == kind }) != len(founders) {
		return errors.New("it leaves out a member")
	}
	// A bootstrap host founds for permanent hosts that do not exist yet, so those are not waited for.
	mayHoldData := func(m machine) bool { return m.sshDown && (m.role == bootstrap || m.role == kind) }
	holdsData := func(m machine) bool { return !m.sshDown && m.disk != blank && !m.foundingMarker }
	handedOver := func(m machine) bool { return m.retiredMarker && m.role == kind }
	if w.apiServers || w.count(mayHoldData)+w.count(holdsData)+w.count(handedOver) > 0 {
		return errors.New("it may be a second cluster")
	}
	for i := range w.machines {
		w.machines[i].listedAs = outside
	}
	for _, m := range founders {
		m.listedAs, m.foundingMarker = voter, false
	}
	w.leader = founders[0].name
	return launchAll(founders...)
}

func (w *world) revive(targets []*machine) error {
	listed := w.inSight()
	if listed && w.writable() {
		return errors.New("it restarts members of a working cluster together")
	}
	if slices.ContainsFunc(targets, func(m *machine) bool { return m.published && m.disk == blank }) {
		return errors.New("a member starts without its data")
	}
	if err := launchAll(targets...); err != nil {
		return err
	}
	w.elect("")
	switch {
	case w.writable():
		return nil
	case listed && w.count(func(m machine) bool { return m.cutOff || m.disk == foreignData }) == 0:
		return errors.New("the member list shows that it cannot win quorum back")
	}
	return errStalled
}

func (w *world) rewire(targets []*machine) error {
	if slices.ContainsFunc(targets, func(m *machine) bool { return !m.votes() }) {
		return errors.New("the list holds one that is no voter")
	}
	if !slices.ContainsFunc(targets, func(m *machine) bool { return m.up() }) {
		return errors.New("the list holds no member that serves")
	}
	for i := range w.machines {
		w.machines[i].wired = slices.Contains(targets, &w.machines[i])
	}
	return nil
}

func (w *world) addLearner(m *machine) error {
	switch voters := w.count(machine.votes); {
	case m.listedAs != outside || m.role == unlisted:
		return errors.New("it is not due to join")
	case w.count(machine.learns) > 0:
		return errors.New("too many learner members in cluster")
	case voters > 1 && !isMajority(w.count(machine.up), voters+1):
		return errors.New("unhealthy cluster")
	case m.disk != blank:
		return errors.New("a joiner needs an empty data directory")
	}
	m.listedAs, m.published = learner, false
	return nil
}

func (w *world) start(m *machine) error {
	if m.up() || m.listedAs == outside || m.disk == foreignData || m.published && m.disk == blank {
		return errors.New("it cannot have a first start")
	}
	return launchAll(m)
}

func (w *world) promote(m *machine) error {
	switch {
	case !m.learns() || !m.answers() || !m.published:
		return errors.New("can only promote a learner member which has started")
	case m.cutOff:
		return errStalled
	}
	m.listedAs = voter
	return nil
}

func (w *world) restart(m *machine) error {
	up, voters := w.count(machine.up), w.count(machine.votes)
	switch {
	case !m.votes() || m.disk != ownData:
		return errors.New("it has nothing to restart")
	case m.up() && !m.oldSettings:
		return errors.New("the restart is needless")
	case m.up() && !isMajority(up-1, voters) && !w.allowDowntime:
		return errors.New("quorum is lost while it is down")
	case m.up() && m.oldMinor && up < voters:
		return errors.New("a minor version changes in an unhealthy cluster")
	}
	if w.leader == m.name {
		w.elect(m.name)
	}
	return launchAll(m)
}

// relieved reports whether a bootstrap member has done its job.
func (w *world) relieved(m *machine) bool {
	permanents := w.count(func(m machine) bool { return m.role == permanent })
	return m.role == bootstrap && w.allRewirable && permanents > 0 &&
		permanents == w.count(func(m machine) bool { return m.role == permanent && m.up() && m.wired })
}

func (w *world) remove(m *machine) error {
	lostLearner := m.learns() && m.published && m.disk == blank
	switch {
	case m.listedAs == outside:
		return errors.New("member not found")
	case !m.mayRemove && !m.mayReplace && !w.relieved(m) && !lostLearner:
		return errors.New("nobody has consented")
	case m.up() && m.wired:
		return errors.New("the API servers still use it")
	}
	m.listedAs, m.process, m.published = outside, m.process && m.disk == foreignData, false
	if w.leader == m.name {
		w.elect(m.name)
	}
	return nil
}

func (w *world) wipe(m *machine) error {
	switch {
	case m.listedAs != outside:
		return errors.New("it is still a member")
	case m.disk != blank && !m.mayRemove && !m.mayReplace && !w.relieved(m):
		return errors.New("nobody has consented")
	}
	m.disk, m.defined, m.process, m.retiredMarker = blank, false, false, m.role == bootstrap
	m.oldSettings, m.oldMinor, m.oldURL = false, false, false
	return nil
}

// String gives what must be the same however often a run was cut short.
func (w *world) String() string {
	var lines []string
	for _, m := range w.machines {
		lines = append(lines, fmt.Sprintf("%s: standing %d, up %t, wired %t, disk %d, old settings %t", m.name, m.listedAs, m.up(), m.wired, m.disk, m.oldSettings))
	}
	return strings.Join(lines, "\n")
}

func describe(moves ...move) string {
	verbs := map[verb]string{
		found: "found", revive: "revive", rewire: "rewire", addLearner: "add", start: "start",
		promote: "promote", restart: "restart", remove: "remove", wipe: "wipe",
	}
	var steps []string
	for _, m := range moves {
		steps = append(steps, verbs[m.verb]+" "+strings.Join(names(m.seats), " "))
	}
	return strings.Join(steps, ", ")
}
