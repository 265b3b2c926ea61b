package solver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The simulator is etcd and its hosts as they really are. It shares no logic with the solver:
// it shows the solver only what a run could observe, and judges each step by etcd's own rules.

type disk int

const (
	blank disk = iota
	ownData
	foreignData
)

// machine is a host with its member, or a member whose host the inventory has forgotten.
type machine struct {
	name                string
	role                Role
	sshDown, outOfScope bool

	listedAs Status
	// published tells that the member has announced its URLs at some time.
	published        bool
	disk             disk
	defined, process bool
	// cutOff is a host whose process reaches no peer, however often it starts.
	cutOff bool

	oldSettings, oldMinor, oldURL   bool
	firstStartMarker, retiredMarker bool
	mayRemove, mayReplace           bool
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

func (m machine) votes() bool      { return m.listedAs == Voter }
func (m machine) learns() bool     { return m.listedAs == Learner }
func (m machine) answers() bool    { return m.process && m.disk == ownData && m.listedAs != NotMember }
func (m machine) up() bool         { return m.votes() && m.answers() && !m.cutOff }
func (m machine) changeable() bool { return !m.sshDown && !m.outOfScope }

func isMajority(part, whole int) bool { return 2*part > whole }

func (w *world) writable() bool { return isMajority(w.count(machine.up), w.count(machine.votes)) }

func (w *world) elect(without string) {
	if i := slices.IndexFunc(w.machines, func(m machine) bool { return m.up() && m.name != without }); i >= 0 {
		w.leader = w.machines[i].name
	}
}

// canList reports whether a run can get the member list, which takes a voter on a reachable host.
func (w *world) canList() bool {
	return w.count(func(m machine) bool { return !m.sshDown && m.votes() && m.answers() }) > 0
}

func (w *world) observe() *Cluster {
	b := &Cluster{Listed: w.canList(), InUse: w.apiServers, AllRewirable: w.allRewirable, AllowDowntime: w.allowDowntime}
	anyData := w.count(func(m machine) bool { return !m.sshDown && m.disk != blank }) > 0
	for _, m := range w.machines {
		s := &Member{
			Name: m.name, Role: m.role, Reachable: !m.sshDown, Usable: m.changeable(), MayRemove: m.mayRemove, MayReplace: m.mayReplace,
		}
		if s.Reachable {
			s.HasData, s.Running, s.HasFiles = m.disk != blank, m.process, m.defined || m.disk != blank
			s.OtherCluster, s.FirstStart, s.Retired = b.Listed && m.process && m.disk == foreignData, m.firstStartMarker, m.retiredMarker
		}
		if s.Usable && m.role != Unlisted && m.defined {
			s.Drifted, s.ChangesMinor, s.ChangesURL = m.oldSettings, m.oldMinor, m.oldURL
		}
		switch {
		case b.Listed && m.listedAs != NotMember:
			s.Status, s.Started, s.Healthy = m.listedAs, m.published, m.up() && w.writable()
			s.Running, s.Leader = s.Running || m.answers() && !m.cutOff, s.Healthy && m.name == w.leader
		case !b.Listed && (s.HasData || anyData && m.votes() && m.role == Permanent):
			s.Status, s.Started = Voter, true
		}
		b.Members = append(b.Members, s)
	}
	return b
}

// apply takes a step, or says which rule it breaks.
func (w *world) apply(step Step) error {
	var targets []*machine
	for _, s := range step.Members {
		m := w.machine(s.Name)
		if step.Action != Rewire && !m.changeable() && (step.Action != Remove || !m.mayRemove) {
			return fmt.Errorf("%s is out of scope", m.name)
		}
		targets = append(targets, m)
	}
	if len(targets) == 0 {
		return errors.New("it concerns nobody")
	}
	switch step.Action {
	case Create:
		return w.create(targets)
	case StartAll:
		return w.startAll(targets)
	case Rewire:
		return w.rewire(targets)
	}
	err := map[Action]func(*machine) error{
		AddLearner: w.addLearner, Start: w.start, Promote: w.promote, Restart: w.restart, Remove: w.remove, Wipe: w.wipe,
	}[step.Action](targets[0])
	if !w.writable() && (err == nil || errors.Is(err, errStalled)) {
		return errors.New("quorum is lost")
	}
	return err
}

func launchAll(targets ...*machine) (err error) {
	for _, m := range targets {
		m.defined, m.process, m.oldSettings, m.oldMinor, m.oldURL = true, true, false, false, false
		m.disk = max(m.disk, ownData)
		if m.cutOff || m.disk == foreignData || m.listedAs == NotMember {
			err = errStalled
		} else {
			m.published = true
		}
	}
	return err
}

func (w *world) create(initial []*machine) error {
	kind := initial[0].role
	if kind == Unlisted || w.count(func(m machine) bool { return m.role == kind }) != len(initial) {
		return errors.New("it leaves out a member")
	}
	// A bootstrap host creates a cluster for permanent hosts that do not exist yet, so those are not waited for.
	mayHoldData := func(m machine) bool { return m.sshDown && (m.role == Bootstrap || m.role == kind) }
	holdsData := func(m machine) bool { return !m.sshDown && m.disk != blank && !m.firstStartMarker }
	handedOver := func(m machine) bool { return m.retiredMarker && m.role == kind }
	if w.apiServers || w.count(mayHoldData)+w.count(holdsData)+w.count(handedOver) > 0 {
		return errors.New("it may be a second cluster")
	}
	for i := range w.machines {
		w.machines[i].listedAs = NotMember
	}
	for _, m := range initial {
		m.listedAs, m.firstStartMarker = Voter, false
	}
	w.leader = initial[0].name
	return launchAll(initial...)
}

func (w *world) startAll(targets []*machine) error {
	listed := w.canList()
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
	case m.listedAs != NotMember || m.role == Unlisted:
		return errors.New("it is not due to join")
	case w.count(machine.learns) > 0:
		return errors.New("too many learner members in cluster")
	case voters > 1 && !isMajority(w.count(machine.up), voters+1):
		return errors.New("unhealthy cluster")
	case m.disk != blank:
		return errors.New("a joiner needs an empty data directory")
	}
	m.listedAs, m.published = Learner, false
	return nil
}

func (w *world) start(m *machine) error {
	if m.up() || m.listedAs == NotMember || m.disk == foreignData || m.published && m.disk == blank {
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
	m.listedAs = Voter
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
	permanents := w.count(func(m machine) bool { return m.role == Permanent })
	return m.role == Bootstrap && w.allRewirable && permanents > 0 &&
		permanents == w.count(func(m machine) bool { return m.role == Permanent && m.up() && m.wired })
}

func (w *world) remove(m *machine) error {
	lostLearner := m.learns() && m.published && m.disk == blank
	switch {
	case m.listedAs == NotMember:
		return errors.New("member not found")
	case !m.mayRemove && !m.mayReplace && !w.relieved(m) && !lostLearner:
		return errors.New("nobody has consented")
	case m.up() && m.wired:
		return errors.New("the API servers still use it")
	}
	m.listedAs, m.process, m.published = NotMember, m.process && m.disk == foreignData, false
	if w.leader == m.name {
		w.elect(m.name)
	}
	return nil
}

func (w *world) wipe(m *machine) error {
	switch {
	case m.listedAs != NotMember:
		return errors.New("it is still a member")
	case m.disk != blank && !m.mayRemove && !m.mayReplace && !w.relieved(m):
		return errors.New("nobody has consented")
	}
	m.disk, m.defined, m.process, m.retiredMarker = blank, false, false, m.role == Bootstrap
	m.oldSettings, m.oldMinor, m.oldURL = false, false, false
	return nil
}

// String gives what must be the same however often a run was cut short.
func (w *world) String() string {
	var lines []string
	for _, m := range w.machines {
		lines = append(lines, fmt.Sprintf("%s: status %d, up %t, wired %t, disk %d, old settings %t",
			m.name, m.listedAs, m.up(), m.wired, m.disk, m.oldSettings))
	}
	return strings.Join(lines, "\n")
}

func describe(steps ...Step) string {
	actions := map[Action]string{
		Create: "create", StartAll: "start-all", Rewire: "rewire", AddLearner: "add", Start: "start",
		Promote: "promote", Restart: "restart", Remove: "remove", Wipe: "wipe",
	}
	var lines []string
	for _, m := range steps {
		lines = append(lines, actions[m.Action]+" "+strings.Join(names(m.Members), " "))
	}
	return strings.Join(lines, ", ")
}
