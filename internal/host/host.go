// Package host is one machine as the planners see it: what was observed there, and the means to act on it.
package host

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/remote"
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
	out, err := h.Conn.Run(ctx, remote.Command{Script: preamble(h.Paths.Bin) + script})
	return strings.TrimSpace(string(out)), err
}

// Run is the action of a script that changes the host. The script stops at its first failure.
func (h *Host) Run(script string) tasks.Action {
	return func(ctx context.Context) error { return h.Exec(ctx, remote.Command{Script: script}) }
}

// Exec is Run for a script with input or output.
func (h *Host) Exec(ctx context.Context, command remote.Command) error {
	command.Script = tasks.Guarded(preamble(h.Paths.Bin) + command.Script)
	_, err := h.Conn.Run(ctx, command)
	return err
}

// cleanEnvironment drops what the login brings along. etcdctl refuses a flag that a variable sets too,
// and kubeadm copies proxy variables into the manifests.
const cleanEnvironment = `for name in $(env); do
  name=${name%%=*}
  case $name in PATH | HOME | LC_ALL | OPTIND | '' | [0-9]* | *[!A-Za-z0-9_]*) ;; *) unset "$name" ;; esac
done
`

func preamble(bin string) string {
	if bin == "" {
		return cleanEnvironment
	}
	return cleanEnvironment + Sh("PATH=%s:$PATH\n", bin)
}

// WithProxy is the script that gives the commands after it the inventory's proxy.
func WithProxy(proxy artifact.Proxy) string {
	if proxy.HTTP == "" && proxy.HTTPS == "" {
		return ""
	}
	return Sh("export HTTP_PROXY=%s HTTPS_PROXY=%s NO_PROXY=%s\n", proxy.HTTP, proxy.HTTPS, proxy.Skip)
}

// HTTP dials from the host.
func (h *Host) HTTP(config *tls.Config) *http.Client {
	return &http.Client{Transport: h.Conn.HTTP(config)}
}

// Task starts a task on this host.
func (h *Host) Task(name string, do ...tasks.Action) tasks.Task {
	return tasks.Task{Host: h.Name, Name: name, Do: tasks.Sequence(do...)}
}
