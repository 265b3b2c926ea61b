//go:build differential

package inventory_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

var (
	record = flag.Bool("record", false, "write Ansible's answers into testdata/cases")
	seeds  = flag.Int("seeds", 6, "how many inventories to generate")
)

func TestDifferentialCases(t *testing.T) {
	eachCase(t, func(t *testing.T, path string, c testCase) {
		ours := c.ourAnswers(t)
		t.Parallel()
		theirs := c.ansibleAnswers(t)
		equal(t, "answers", ours, theirs)
		if *record {
			files := c.inputs()
			for _, flag := range slices.Sorted(maps.Keys(theirs)) {
				files = append(files, txtar.File{Name: answersFolder + flag[2:], Data: []byte(theirs[flag])})
			}
			check(t, os.WriteFile(path, txtar.Format(&txtar.Archive{Comment: c.archive.Comment, Files: files}), 0o644))
		}
	})
}

func TestDifferentialGenerated(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := unpack(t, generateCase(seed))
			equal(t, "answers", c.ourAnswers(t), c.ansibleAnswers(t))
			if t.Failed() {
				t.Logf("%s", txtar.Format(c.archive))
			}
		})
	}
}

// BenchmarkAgainstAnsible reports how many times faster --list is here.
func BenchmarkAgainstAnsible(b *testing.B) {
	c := unpack(b, largeCase(1000))
	start := time.Now()
	theirs := c.ansible(b, "ansible-inventory", askList)
	took := time.Since(start)

	var ours strings.Builder
	for b.Loop() {
		ours.Reset()
		check(b, mustLoad(b, c.options()).WriteList(&ours))
	}
	if ours.String() != theirs {
		b.Fatal("the outputs differ")
	}
	b.ReportMetric(took.Seconds(), "ansible-s")
	b.ReportMetric(took.Seconds()*float64(b.N)/b.Elapsed().Seconds(), "times-faster")
}

// ansible runs a program of Ansible on the case, with none of the user's settings.
func (c testCase) ansible(t testing.TB, program string, args ...string) string {
	t.Helper()
	home := t.TempDir()
	writeFiles(t, home, []txtar.File{{Name: "ansible.cfg"}, {Name: "one", Data: []byte("one")}, {Name: "two", Data: []byte("two")}})
	args = append(args, "--vault-password-file", filepath.Join(home, "one"), "--vault-id", "prod@"+filepath.Join(home, "two"))
	for _, flag := range []string{"-i", "-e"} {
		for _, value := range c.arguments(flag) {
			args = append(args, flag, value)
		}
	}
	// Now and then ansible-playbook waits for ever for a worker that has gone.
	// It may also just be slow, on a busy machine, so each attempt gets longer.
	for _, timeout := range []time.Duration{30 * time.Second, 2 * time.Minute, 5 * time.Minute} {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		out, err := runAnsible(ctx, home, program, args)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			check(t, err)
			return out
		}
		t.Logf("%s hung", program)
	}
	t.Fatalf("%s hung on every attempt", program)
	return ""
}

func runAnsible(ctx context.Context, home, program string, args []string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = home, &stderr, 5*time.Second
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ANSIBLE_") }),
		"ANSIBLE_HOME="+home, "ANSIBLE_CONFIG="+filepath.Join(home, "ansible.cfg"), "LC_ALL=C.UTF-8")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s (ansible-core 2.19 must be on PATH): %w\n%s%s", program, cmp.Or(ctx.Err(), err), out, &stderr)
	}
	return string(out), nil
}

func (c testCase) playbook(t *testing.T, plays string, args ...string) string {
	path := filepath.Join(t.TempDir(), "play.yml")
	check(t, os.WriteFile(path, []byte(plays), 0o644))
	return c.ansible(t, "ansible-playbook", append(args, path, "--connection", "local", "--forks", "1")...)
}

func (c testCase) ansibleAnswers(t *testing.T) map[string]string {
	answers := map[string]string{}
	if c.asks(askList) {
		answers[askList] = c.ansible(t, "ansible-inventory", askList)
	}
	for _, group := range c.arguments(askGraph) {
		answers[askGraph] += c.ansible(t, "ansible-inventory", askGraph, "--vars", group)
	}
	for _, host := range c.arguments("--host") {
		answers["--host"] += c.ansible(t, "ansible-inventory", "--host", host)
	}
	if c.asks("--limit") {
		answers["--limit"] = c.ansibleLimits(t)
	}
	if c.asks(askResolved) {
		answers[askResolved] = c.ansibleResolved(t)
	}
	for flag, answer := range answers {
		answers[flag] = strings.ReplaceAll(answer, c.dir, "$DIR")
	}
	return answers
}

// ansibleLimits asks about all patterns in one run: "hosts:" speaks the same language.
func (c testCase) ansibleLimits(t *testing.T) string {
	limits := c.arguments("--limit")
	var plays, answer strings.Builder
	for _, limit := range limits {
		fmt.Fprintf(&plays, "- hosts: %q\n", limit)
	}
	out := c.playbook(t, plays.String(), "--list-hosts")
	for i, m := range regexp.MustCompile(`hosts \(\d+\):\n((?: {6}.*\n)*)`).FindAllStringSubmatch(out, -1) {
		answer.WriteString(limitLine(limits[i], strings.Fields(m[1])))
	}
	return answer.String()
}

func (c testCase) ansibleResolved(t *testing.T) string {
	plays, err := os.ReadFile("testdata/resolve.yml")
	check(t, err)
	out := c.playbook(t, string(plays))
	byHost := map[string]map[string]any{}
	for _, m := range regexp.MustCompile(`(?ms)^ok: \[(\S+)\] => (\{$.*?^\})$`).FindAllStringSubmatch(out, -1) {
		var result struct{ Msg map[string]any }
		check(t, json.Unmarshal([]byte(m[2]), &result))
		byHost[m[1]] = result.Msg
	}
	return resolvedLines(t, byHost)
}
