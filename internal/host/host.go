// Package host is one machine as the planners see it: what was observed there, and the means to act on it.
package host

import (
	"context"
	"crypto/tls"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Host is a machine of the inventory.
type Host struct {
	Name string
	// Conn is of no use if the host could not be reached; Err says why.
	Conn Conn
	Err  error
	// InScope is false for a host that --limit leaves out: it is seen, and never changed.
	InScope bool
	Facts   *spec.Facts
	// Machine is the same for two names of one machine.
	Machine string
	Paths   spec.Paths
	Snapshot
}

// Reachable reports whether the host was observed. A nil Host is not.
func (h *Host) Reachable() bool { return h != nil && h.Err == nil }

// Usable reports whether this run may change the host.
func (h *Host) Usable() bool { return h.Reachable() && h.InScope }

// Ask runs a script that changes nothing, and returns its output.
func (h *Host) Ask(ctx context.Context, s script.Script) (string, error) {
	out, err := h.Conn.Run(ctx, remote.Command{Script: script.Join(script.Environment(h.Paths.Bin), s).String()})
	return strings.TrimSpace(string(out)), err
}

// Run is the action of scripts that change the host. They stop at the first failure.
func (h *Host) Run(scripts ...script.Script) tasks.Action {
	all := script.Join(scripts...)
	return func(ctx context.Context) error {
		if all.IsZero() {
			return nil
		}
		return h.Feed(ctx, all, nil)
	}
}

// Feed is Run for a script that reads standard input.
func (h *Host) Feed(ctx context.Context, s script.Script, stdin io.Reader) error {
	guarded := script.Join(script.Guard(), script.Functions(), script.Environment(h.Paths.Bin), s)
	_, err := h.Conn.Run(ctx, remote.Command{Script: guarded.String(), Stdin: stdin})
	return err
}

// Stream runs a script that changes nothing, and that lasts as long as its input.
func (h *Host) Stream(ctx context.Context, s script.Script, stdin io.Reader, stdout io.Writer) error {
	_, err := h.Conn.Run(ctx, remote.Command{Script: script.Join(script.Environment(""), s).String(), Stdin: stdin, Stdout: stdout})
	return err
}

// FeedFile is Feed from a file on the controller.
func (h *Host) FeedFile(ctx context.Context, s script.Script, name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return h.Feed(ctx, s, io.TeeReader(f, progress.Count(ctx, "sending", info.Size())))
}

// HTTP dials from the host.
func (h *Host) HTTP(config *tls.Config) *http.Client {
	return &http.Client{Transport: h.Conn.HTTP(config)}
}

// Task starts a task on this host.
func (h *Host) Task(id, name string, do ...tasks.Action) tasks.Task {
	return tasks.Task{ID: id, Host: h.Name, Name: name, Do: tasks.Sequence(do...)}
}
