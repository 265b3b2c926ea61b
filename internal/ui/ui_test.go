package ui

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/tasks"
)

func expect(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func tempFile(t *testing.T, content string) *os.File {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func written(t *testing.T, c *Console) string {
	t.Helper()
	content, err := os.ReadFile(c.out.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestSize(t *testing.T) {
	for bytes, want := range map[int64]string{
		0: "0 B", 1023: "1023 B", 1024: "1 KiB", 1536: "1.5 KiB", 10 << 30: "10 GiB", 1 << 52: "4096 TiB",
	} {
		expect(t, Size(bytes), want)
	}
}

func TestJSONLeavesTextAsItIs(t *testing.T) {
	var out strings.Builder
	if err := JSON(&out, map[string]string{"fix": "a && b <c>"}); err != nil {
		t.Fatal(err)
	}
	expect(t, out.String(), "{\n  \"fix\": \"a && b <c>\"\n}\n")
}

func TestTable(t *testing.T) {
	table := NewTable("NAME", "ROLE", "SIZE")
	table.Row(false, "zürich", "leader", "1 KiB")
	table.Row(true, "e2", "", "")
	var out strings.Builder
	table.Print(&out)
	expect(t, out.String(), "NAME    ROLE    SIZE\nzürich  leader  1 KiB\ne2      -       -\n")
}

func TestPlan(t *testing.T) {
	on := func(host, id, name string) tasks.Task { return tasks.Task{Host: host, ID: id, Name: name} }
	restart := func(host string) tasks.Task {
		return tasks.Task{Host: host, ID: "r", Name: "restart", Disruptive: true}
	}
	var plan tasks.Plan
	plan.Add(tasks.Task{Host: "e1", ID: "w", Name: "write", Diff: "-\told\n+\tnew\n same"}, on("e2", "w", "write"))
	plan.Add(on("e1", "a", "add"), on("e1", "s", "start etcd1"), on("e2", "a", "add"), on("e2", "g", "get"), on("e2", "s", "start etcd2"))
	plan.Add(restart("e2"), restart("e1"))
	plan.AddOutage(restart("e1"), restart("e2"))
	plan.Add(on("a-long-worker-name-1", "j", "join"), on("a-long-worker-name-2", "j", "join"))
	var out strings.Builder
	Plan(&out, plan)
	expect(t, out.String(), `  e1       write  [w]
      -	old
      +	new
       same
  e2       write  [w]
  e1, e2   add  [a]
  e2       get  [g]
  e1, e2   start etcd1, etcd2  [s]
! e2       restart  [r]
! e1       restart  [r]
! e1, e2   restart  [r]
  2 hosts  join  [j]
      on a-long-worker-name-1, a-long-worker-name-2

13 changes on 4 hosts, 4 disruptive (!).
`)
}

func TestProgressInAPipe(t *testing.T) {
	console := NewConsole(tempFile(t, ""))
	progress := NewProgress(console)
	progress.Observed("e2", true)
	progress.Observed("e1", true)
	progress.Observed("e3", false)
	write, restart := tasks.Task{Host: "e1", ID: "file", Name: "write"}, tasks.Task{Host: "e2", Name: "restart", Disruptive: true}
	for _, e := range []tasks.Event{
		{Task: write}, {Task: write, Outcome: tasks.Changed, Elapsed: 1234 * time.Millisecond},
		{Task: restart}, {Task: restart, Outcome: tasks.RollingBack}, {Task: restart, Outcome: tasks.Failed},
	} {
		progress.Notify(e)
	}
	console.WarnOnce("mind this")
	console.WarnOnce("mind this")
	console.Downloading("etcd", 1024, 2048)
	console.Downloading("etcd", 2048, 2048)
	expect(t, written(t, console), `INFO e1: write took=1.23s id=file
INFO e2: restart ...
WARN e2: restart failed, and is being rolled back
WARN mind this
INFO downloaded etcd size="2 KiB"
`)

	var recap strings.Builder
	progress.Recap(&recap)
	expect(t, recap.String(), `
PLAY RECAP *********************************************************************
e1                         : ok=2    changed=1    unreachable=0    failed=0    skipped=0    rescued=0    ignored=0
e2                         : ok=1    changed=0    unreachable=0    failed=1    skipped=0    rescued=1    ignored=0
e3                         : ok=0    changed=0    unreachable=1    failed=0    skipped=0    rescued=0    ignored=0
`)
	if changed := progress.Changed(); len(changed) != 1 || changed[0].Name != "write" {
		t.Errorf("the changes are %v", changed)
	}
}

func TestLiveLinesStayBelowTheLog(t *testing.T) {
	console := NewConsole(tempFile(t, ""))
	console.terminal = true
	// Without the ticker, only the calls below draw.
	console.isTicking = true
	console.Busy("a", "first")
	console.Busy("b", "second")
	console.Info("one")
	console.Idle("a")
	console.Quietly(func() { console.Info("two") })
	console.Clear()
	live := regexp.MustCompile(`[⠀-⣿] (\w+) \(\w+\)`).ReplaceAllString(written(t, console), "* $1")
	expect(t, strings.NewReplacer("\x1b[", "<", "A\x1b[J", " erased>").Replace(live),
		"INFO one\n* first\n* second\n<2 erased>* second\n<1 erased>INFO two\n* second\n<1 erased>")
}

func TestSilenceIsBroken(t *testing.T) {
	console := NewConsole(tempFile(t, ""))
	console.isTicking = true
	ctx := progress.Listen(t.Context(), console.Report)
	console.Busy(progress.WholeRun, "looking")
	began := time.Now()
	console.tick(began.Add(7 * time.Second))
	console.tick(began.Add(9 * time.Second))

	attempts := 0
	send := func(ctx context.Context) error {
		_, err := progress.Count(ctx, "sending", 4<<20).Write(make([]byte, 1<<20))
		console.tick(time.Now().Add(9 * time.Second))
		return err
	}
	await := func(ctx context.Context) error {
		return tasks.Until(ctx, time.Minute, func(context.Context) error {
			if attempts++; attempts == 1 {
				return errors.New("no leader\nand a log")
			}
			console.tick(time.Now().Add(9 * time.Second))
			return nil
		})
	}
	plan := tasks.Plan{{Tasks: []tasks.Task{{Host: "e1", Name: "restore", Do: send, Verify: await}}}}
	if err := (tasks.Runner{Notify: NewProgress(console).Notify}).Run(ctx, plan); err != nil {
		t.Fatal(err)
	}
	lines := regexp.MustCompile(`\(\d+s| took=.*`).ReplaceAllString(written(t, console), "(")
	expect(t, lines, "INFO looking ()\nINFO e1: restore (, sending, 25% of 4 MiB)\n"+
		"INFO e1: restore (, waiting: no leader)\nINFO e1: restore(\n")
}

func TestBar(t *testing.T) {
	expect(t, activity{Status: progress.Status{Done: 1 << 30, Total: 4 << 30}}.amount(true), "█████░░░░░░░░░░░░░░░ 25% of 4 GiB")
	expect(t, activity{Status: progress.Status{Done: 2048, Total: 1024}}.amount(false), "100% of 2 KiB")
	expect(t, activity{Status: progress.Status{Done: 2048, Total: -1}}.amount(true), "2 KiB")
	expect(t, shorten("n1: restart (waiting: no leader)", 18), "n1: re… no leader)")
}

func TestOnlyYesConfirms(t *testing.T) {
	stdin := os.Stdin
	t.Cleanup(func() { os.Stdin = stdin })
	for answer, want := range map[string]bool{"y\n": true, " YES\r\n": true, "\n": false, "": false, "yes please\n": false, "n\n": false} {
		os.Stdin = tempFile(t, answer)
		console := NewConsole(tempFile(t, ""))
		if got := console.Confirm(t.Context(), "Go on?"); got != want {
			t.Errorf("%q gives %t", answer, got)
		}
		expect(t, written(t, console), "Go on? [y/N] ")
	}
}
