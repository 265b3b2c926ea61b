//go:build e2e

package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

type result struct {
	stdout, stderr string
	code           int
}

func (c *cluster) command(args ...string) *exec.Cmd {
	c.save()
	cmd := c.lab.Command(c.Context(), c.binary, append(slices.Clone(args), "-i", "inventory")...)
	cmd.Dir, cmd.Env = c.dir, append(cmd.Env, c.env...)
	return cmd
}

func (c *cluster) capture(cmd *exec.Cmd) result {
	c.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		c.check(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// run runs etcdspray on the inventory.
func (c *cluster) run(args ...string) result {
	c.Helper()
	began := time.Now()
	r := c.capture(c.command(args...))
	c.Logf("etcdspray %s: exit %d after %s\n%s", strings.Join(args, " "), r.code, time.Since(began).Round(100*time.Millisecond), r.stderr)
	return r
}

// exits runs etcdspray, and expects an exit code and texts in its output.
func (c *cluster) exits(code int, args string, says ...string) result {
	c.Helper()
	r := c.run(strings.Fields(args)...)
	if r.code != code {
		c.Fatalf("exit code %d, want %d\n%s", r.code, code, r.stdout)
	}
	c.contains(r.stdout+r.stderr, says...)
	return r
}

func (c *cluster) ok(args string, says ...string) result {
	c.Helper()
	return c.exits(0, args, says...)
}

// deploy gives every host a member, with elections that are quick enough not to take most of a scenario's time.
func (c *cluster) deploy() {
	c.Helper()
	c.vars["etcd_election_timeout"] = "2000"
	for _, h := range c.hosts {
		c.on(h, "rm -f /etc/ca-certificates.conf")
	}
	if c.groups["etcd"] == nil {
		c.setEtcd(c.hosts...)
	}
	c.ok("apply")
}

// onTerminal runs etcdspray with someone at the keyboard.
func (c *cluster) onTerminal(args, typed string) result {
	c.save()
	cmd := c.lab.Command(c.Context(), "script", "-qec", c.binary+" "+args+" -i inventory", "/dev/null")
	cmd.Dir = c.dir
	cmd.Stdin = strings.NewReader(typed)
	cmd.Env = append(cmd.Env, "TERM=dumb")
	return c.capture(cmd)
}

func decode[T any](c *cluster, text string) (value T) {
	c.Helper()
	c.check(json.Unmarshal([]byte(text), &value))
	return value
}

type change struct {
	Host, Task string
	Disruptive bool
}

func (c *cluster) changes(args string) []change {
	c.Helper()
	return decode[struct{ Changes []change }](c, c.ok(args+" --format json").stdout).Changes
}

// signalAt starts etcdspray and signals it when it logs a text. It returns the rest of the log.
func (c *cluster) signalAt(text string, signal os.Signal, args string) (*exec.Cmd, *bufio.Scanner) {
	c.Helper()
	cmd := c.command(append(strings.Fields(args), "-v")...)
	stderr, err := cmd.StderrPipe()
	c.check(err)
	c.check(cmd.Start())
	var log strings.Builder
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		log.WriteString(lines.Text() + "\n")
		if strings.Contains(lines.Text(), text) {
			c.check(cmd.Process.Signal(signal))
			return cmd, lines
		}
	}
	c.Fatalf("etcdspray %s ended without logging %q:\n%s", args, text, &log)
	return nil, nil
}

// repairAt calls repair once a command has logged the text, and expects the command to succeed.
func (c *cluster) repairAt(text, args string, repair func()) {
	c.Helper()
	cmd, log := c.signalAt(text, syscall.Signal(0), args)
	repair()
	for log.Scan() {
		c.Log(log.Text())
	}
	c.check(cmd.Wait())
}

func (c *cluster) killAt(text, args string) {
	c.Helper()
	cmd, _ := c.signalAt(text, os.Kill, args)
	_ = cmd.Wait()
}

// killAfter runs a command until it has done the first task whose name starts so.
func (c *cluster) killAfter(args, task string) {
	c.Helper()
	i := slices.IndexFunc(c.changes(args+" --check"), func(ch change) bool { return strings.HasPrefix(ch.Task, task) })
	cmd := c.command(strings.Fields(args + " -v")...)
	a, err := follow(cmd, func() {}, func(boundary int, _ string) {
		if done := boundary - 1; done == i+1 {
			kill(cmd.Process)
		}
	})
	c.check(err)
	c.contains(a.stderr, task)
	c.equal("the exit code of a killed run", a.code, -1)
}
