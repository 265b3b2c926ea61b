package preflight

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// listener stands in for the programs that a host does not have yet. Without one, a firewall that rejects looks like a closed port.
// It ends with its SSH session, however that ends.
type listener struct {
	ports []string
	input *io.PipeWriter
	ended chan struct{}

	mu     sync.Mutex
	output strings.Builder
}

type listeners map[*Host]*listener

// startListeners never takes a port from a member or a node that exists, which may be about to restart.
func startListeners(ctx context.Context, all []connection) (listeners, Findings) {
	started := listeners{}
	var hosts []*Host
	for _, c := range all {
		if !c.isNew || !c.isUDP && c.on.Listens(c.port) {
			continue
		}
		if started[c.on] == nil {
			started[c.on], hosts = &listener{ended: make(chan struct{})}, append(hosts, c.on)
		}
		started[c.on].ports = spec.Unique(started[c.on].ports, []string{c.portName()})
	}
	found := make([]Findings, len(hosts))
	tasks.Each(dialsAtOnce, hosts, func(i int, h *Host) {
		if failed := started[h].start(ctx, h); len(failed) > 0 {
			found[i] = Findings{{
				"unchecked", Warning, []string{h.Name}, "nothing could listen on " + strings.Join(failed, ", ") + " for the check",
				"see that no program has those ports, and that systemd-socket-activate is installed",
			}}
		}
	})
	return started, slices.Concat(found...)
}

func (l *listener) start(ctx context.Context, h *Host) (failed []string) {
	var stdin *io.PipeReader
	stdin, l.input = io.Pipe()
	listen := script.Listen(l.ports...)
	go func() {
		defer close(l.ended)
		_ = h.Stream(ctx, listen, stdin, l)
	}()
	starting, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	l.ports = slices.DeleteFunc(slices.Clone(l.ports), func(port string) bool {
		_, number, _ := strings.Cut(port, "/")
		if l.await(starting, fmt.Sprintf(":%s as ", number)) {
			return false
		}
		failed = append(failed, port)
		return true
	})
	return failed
}

func (l *listener) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.output.Write(p)
}

// await reports whether the listener prints a text in time.
func (l *listener) await(ctx context.Context, text string) bool {
	for deadline := time.Now().Add(dialTimeout); ; time.Sleep(20 * time.Millisecond) {
		l.mu.Lock()
		isThere := strings.Contains(l.output.String(), text)
		l.mu.Unlock()
		if isThere || ctx.Err() != nil || time.Now().After(deadline) {
			return isThere
		}
	}
}

func (l *listener) has(t target) bool { return l != nil && slices.Contains(l.ports, t.portName()) }

func (all listeners) stop() {
	tasks.Each(0, slices.Collect(maps.Values(all)), func(_ int, l *listener) {
		l.input.Close()
		<-l.ended
	})
}
