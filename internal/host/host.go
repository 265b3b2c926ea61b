// Package host is one machine as the planners see it: what was observed there, and the means to act on it.
package host

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Host is a machine of the inventory.
type Host struct {
	Name string
	// Conn is nil if the host could not be reached; Err says why.
	Conn *remote.Conn
	Err  error
	// InScope is false for a host that --limit leaves out: it is seen, and never changed.
	InScope bool
	Facts   *spec.Facts
	Paths   spec.Paths
	Snapshot
}

// Reachable reports whether the host was observed. A nil Host is not.
func (h *Host) Reachable() bool { return h != nil && h.Err == nil }

// Usable reports whether this run may change the host.
func (h *Host) Usable() bool { return h.Reachable() && h.InScope }

// Sh formats a shell script, in which every argument becomes exactly one word.
func Sh(format string, words ...string) string {
	quoted := make([]any, len(words))
	for i, word := range words {
		quoted[i] = remote.Quote(word)
	}
	return fmt.Sprintf(format, quoted...)
}

// Words joins arguments for a shell.
func Words(words ...string) string { return Sh(strings.Repeat("%s ", len(words)), words...) }

// Ask runs a script that changes nothing, and returns its output.
func (h *Host) Ask(ctx context.Context, script string) (string, error) {
	out, err := h.Conn.Run(ctx, remote.Command{Script: h.withPath(script)})
	return strings.TrimSpace(string(out)), err
}

// Run is the action of a script that changes the host. The script stops at its first failure.
func (h *Host) Run(script string) tasks.Action {
	return func(ctx context.Context) error { return h.Exec(ctx, remote.Command{Script: script}) }
}

// Exec is Run for a script with input or output.
func (h *Host) Exec(ctx context.Context, command remote.Command) error {
	command.Script = tasks.Guarded(h.withPath(command.Script))
	_, err := h.Conn.Run(ctx, command)
	return err
}

func (h *Host) withPath(script string) string {
	if h.Paths.Bin == "" {
		return script
	}
	return Sh("PATH=%s:$PATH\n", h.Paths.Bin) + script
}

// Dial connects to an address as the host would.
func (h *Host) Dial(ctx context.Context, address string) (net.Conn, error) {
	return h.Conn.DialContext(ctx, "tcp", address)
}

// HTTP dials from the host. It keeps no connection, since an open one would hold up the server's next stop.
func (h *Host) HTTP(config *tls.Config) *http.Client {
	return &http.Client{Transport: &http.Transport{
		DialContext:       func(ctx context.Context, _, address string) (net.Conn, error) { return h.Dial(ctx, address) },
		TLSClientConfig:   config,
		DisableKeepAlives: true,
	}}
}

// Task starts a task on this host.
func (h *Host) Task(name string, do ...tasks.Action) tasks.Task {
	return tasks.Task{Host: h.Name, Name: name, Do: tasks.Sequence(do...)}
}
