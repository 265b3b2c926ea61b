package tasks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var (
	errBroken      = errors.New("broken")
	errInterrupted = errors.New("interrupted")
)

// timeline runs tasks whose every action takes a second of a fake clock, and notes when each began.
type timeline struct {
	// fail names the actions that fail, and interruptIn the one during which the user presses Ctrl-C.
	fail        []string
	interruptIn string
	// hang names an action that waits until its context ends.
	hang  string
	forks int

	began     time.Time
	interrupt context.CancelCauseFunc
	mu        sync.Mutex
	seconds   map[int][]string
	outcomes  map[string][]Outcome
}

func (s *timeline) action(name string) Action {
	return func(ctx context.Context) error {
		second := int(time.Since(s.began).Seconds())
		s.mu.Lock()
		s.seconds[second] = append(s.seconds[second], name)
		s.mu.Unlock()
		time.Sleep(time.Second / 2)
		if name == s.interruptIn {
			s.interrupt(errInterrupted)
		}
		time.Sleep(time.Second / 2)
		if name == s.hang {
			<-ctx.Done()
		}
		if slices.Contains(s.fail, name) {
			return errBroken
		}
		return ctx.Err()
	}
}

// task reads "a1! guard do": a disruptive task a1, on the host a, with those actions.
func (s *timeline) task(text string) Task {
	words := strings.Fields(text)
	name, disruptive := strings.CutSuffix(words[0], "!")
	t := Task{Host: name[:1], Name: name, Disruptive: disruptive}
	for _, word := range words[1:] {
		actions := map[string]*Action{
			"prepare": &t.Prepare, "guard": &t.Guard, "do": &t.Do, "verify": &t.Verify, "undo": &t.Undo, "finally": &t.Finally,
		}
		word, waits := strings.CutSuffix(word, "-waiting")
		*actions[word] = s.action(word + " " + name)
		if waits {
			*actions[word] = Interruptible(*actions[word])
		}
	}
	return t
}

// run takes steps of tasks with commas between them. In what it returns, actions that began together are joined by a plus.
func (s *timeline) run(t *testing.T, steps ...string) (moments string, err error) {
	var plan Plan
	for _, step := range steps {
		list, outage := strings.CutPrefix(step, "outage:")
		list, inPairs := strings.CutPrefix(list, "pairs:")
		var all []Task
		for text := range strings.SplitSeq(list, ",") {
			all = append(all, s.task(text))
		}
		switch {
		case outage:
			plan.AddOutage(all...)
		case inPairs:
			plan.AddBatches(2, all...)
		default:
			plan.Add(all...)
		}
	}
	s.seconds, s.outcomes = map[int][]string{}, map[string][]Outcome{}
	synctest.Test(t, func(t *testing.T) {
		var ctx context.Context
		ctx, s.interrupt = context.WithCancelCause(t.Context())
		s.began = time.Now()
		err = Runner{Forks: s.forks, Notify: s.notify}.Run(ctx, plan)
	})
	var all []string
	for _, second := range slices.Sorted(maps.Keys(s.seconds)) {
		all = append(all, strings.Join(slices.Sorted(slices.Values(s.seconds[second])), " + "))
	}
	return strings.Join(all, ", "), err
}

func (s *timeline) notify(e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcomes[e.Task.Name] = append(s.outcomes[e.Task.Name], e.Outcome)
}

func TestRunner(t *testing.T) {
	const (
		rollout    = "a! guard do verify undo, b! guard do verify undo"
		rolledBack = "a: a: broken\nthe change on a was rolled back, and the rollout stopped"
	)
	for _, c := range []struct {
		name          string
		timeline      *timeline
		steps         []string
		want, wantErr string
	}{
		{"all is prepared before any change", &timeline{}, []string{"a prepare do", "b prepare do"},
			"prepare a + prepare b, do a, do b", ""},
		{"a failed preparation changes nothing", &timeline{fail: []string{"prepare b", "prepare c"}},
			[]string{"a do", "b prepare do, c prepare do"}, "prepare b + prepare c", "broken"},

		{"hosts work side by side, each in order", &timeline{}, []string{"a1 do, b do, a2 do", "c do"}, "do a1 + do b, do a2, do c", ""},
		{"forks limit the hosts at work", &timeline{forks: 2}, []string{"a do, b do, c do"}, "do a + do b, do c", ""},
		{"all start before any is verified", &timeline{forks: 1}, []string{"a do verify, b do verify"},
			"do a, do b, verify a, verify b", ""},
		{"a failure ends its host's queue and the plan", &timeline{fail: []string{"do a1"}},
			[]string{"a1 do, a2 do, b do verify undo", "c do"}, "do a1 + do b", "a: a1: broken"},
		{"every host's failure is told", &timeline{fail: []string{"do a", "do b"}}, []string{"a do, b do"},
			"do a + do b", "a: a: broken\nb: b: broken"},

		{"disruptive tasks go one by one", &timeline{}, []string{rollout}, "guard a, do a, verify a, guard b, do b, verify b", ""},
		{"one disruptive task makes its whole step wait", &timeline{}, []string{"a do, b! do, c do"}, "do a, do b, do c", ""},
		{"an outage lets them run together", &timeline{}, []string{"outage: a! do verify, b! do verify"},
			"do a + do b, verify a + verify b", ""},
		{"a limit makes batches of hosts", &timeline{}, []string{"pairs: a1! do, b! do verify, c! do verify, a2! do"},
			"do a1 + do b, do a2, verify b, do c, verify c", ""},
		{"a batch that fails is the last", &timeline{fail: []string{"verify b"}}, []string{"pairs: a do verify, b do verify, c do"},
			"do a + do b, verify a + verify b", "b: b: broken"},
		{"a refusal has nothing to undo", &timeline{fail: []string{"guard a"}}, []string{rollout}, "guard a", "a: a: broken"},
		{"a failed change is undone", &timeline{fail: []string{"do a"}}, []string{rollout}, "guard a, do a, undo a", rolledBack},
		{"a change that does not prove itself is undone", &timeline{fail: []string{"verify a"}},
			[]string{rollout}, "guard a, do a, verify a, undo a", rolledBack},
		{"a failed undo is told", &timeline{fail: []string{"do a", "undo a"}}, []string{rollout},
			"guard a, do a, undo a", "a: a: broken\nrolling back failed too: broken"},

		{"Ctrl-C sees a disruptive task through", &timeline{interruptIn: "do a"},
			[]string{rollout}, "guard a, do a, verify a", "interrupted"},
		{"Ctrl-C sees an outage through", &timeline{interruptIn: "do a", forks: 1},
			[]string{"outage: a! do, b! do", "c do"}, "do a, do b", "interrupted"},
		{"Ctrl-C sees a rollback through", &timeline{interruptIn: "do a", fail: []string{"verify a"}}, []string{rollout},
			"guard a, do a, verify a, undo a", "interrupted\n" + rolledBack},
		{"Ctrl-C ends a long wait, and rolls nothing back", &timeline{interruptIn: "do a", hang: "verify a"}, []string{rollout},
			"guard a, do a, verify a", "interrupted\na: a: the change was made, and is not verified: interrupted"},
		{"Ctrl-C ends the wait of a rollback", &timeline{interruptIn: "undo a", hang: "undo a", fail: []string{"do a"}},
			[]string{"a! do undo-waiting"},
			"do a, undo a", "interrupted\na: a: broken\nrolling back failed too: the change was made, and is not verified: interrupted"},
		{"Ctrl-C ends a guard", &timeline{interruptIn: "guard a"}, []string{rollout}, "guard a", "interrupted\na: a: context canceled"},
		{"Ctrl-C ends a harmless task, and starts no other", &timeline{interruptIn: "do a", forks: 1}, []string{"a do, b do, c do"},
			"do a", "interrupted\na: a: context canceled"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := c.timeline.run(t, c.steps...)
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if text := strings.TrimPrefix(fmt.Sprint(err), "<nil>"); text != c.wantErr {
				t.Errorf("the error is %q, and not %q", text, c.wantErr)
			}
			if c.timeline.fail != nil && !errors.Is(err, errBroken) {
				t.Errorf("%v has lost its cause", err)
			}
		})
	}
}

func TestInterruptionBetweenTasksIsNoSuccess(t *testing.T) {
	ctx, interrupt := context.WithCancelCause(t.Context())
	var plan Plan
	plan.Add(
		Task{Host: "a", Do: func(context.Context) error { interrupt(errInterrupted); return nil }},
		Task{Host: "a", Do: func(context.Context) error { return errBroken }})
	if err := (Runner{}).Run(ctx, plan); !errors.Is(err, errInterrupted) || errors.Is(err, errBroken) {
		t.Fatalf("the run ends with %v", err)
	}
}

func TestEveryTaskThatStartsTellsItsEnd(t *testing.T) {
	s := &timeline{fail: []string{"verify c"}}
	_, _ = s.run(t, "a do, b do verify", "c! do verify undo, d! do")
	want := map[string][]Outcome{"a": {Started, Changed}, "b": {Started, Changed}, "c": {Started, RollingBack, Failed}}
	if fmt.Sprint(s.outcomes) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", s.outcomes, want)
	}
}

func TestAFailureNamesItsHostOnce(t *testing.T) {
	cause := errors.New("n1: exit status 1")
	var plan Plan
	plan.Add(Task{Host: "n1", Name: "start etcd", Do: func(context.Context) error { return cause }})
	err := Runner{}.Run(t.Context(), plan)
	if want := "n1: start etcd: exit status 1"; !errors.Is(err, cause) || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestPlanHasNoEmptySteps(t *testing.T) {
	var plan Plan
	plan.Add()
	plan.AddOutage()
	if len(plan) > 0 {
		t.Fatalf("got %v", plan)
	}
}

func TestFinallyRunsForEveryTaskThatBegan(t *testing.T) {
	for name, c := range map[string]struct {
		timeline *timeline
		cleaned  string
	}{
		"success":   {&timeline{}, "finally b1 finally a1"},
		"failure":   {&timeline{fail: []string{"do b1"}}, "finally b1 finally a1"},
		"refusal":   {&timeline{fail: []string{"guard b1"}}, "finally a1"},
		"interrupt": {&timeline{interruptIn: "do a1"}, "finally a1"},
	} {
		moments, err := c.timeline.run(t, "a1 do finally", "b1 guard do finally")
		cleaned := strings.Join(regexp.MustCompile(`finally \w+`).FindAllString(moments, -1), " ")
		if cleaned != c.cleaned || (err == nil) != (name == "success") || strings.Contains(fmt.Sprint(err), "cleaning up") {
			t.Errorf("%s: got %q and %v", name, moments, err)
		}
	}
}

func TestRepeatedIDsAreNumbered(t *testing.T) {
	var plan Plan
	plan.Add(Task{ID: "start", Host: "a"}, Task{ID: "start", Host: "b"})
	plan.Add(Task{ID: "start", Host: "a"})
	var ids []string
	for _, task := range slices.Concat(plan.Numbered().Tasks(), plan.Tasks()) {
		ids = append(ids, task.ID)
	}
	if got, want := strings.Join(ids, " "), "start start start#2 start start start"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
