package remote

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// Process is a script that runs until it ends, is closed, or loses its connection.
type Process struct {
	Stdin  io.Writer // not to be written to during or after Close
	Stdout io.Reader

	conn    *Conn
	shell   *shell
	closing sync.Once
	done    chan struct{}
	err     error
}

// Start starts a script like Run does. The script outlives ctx,
// and sees the end of its stdin on Close or when the connection dies.
func (c *Conn) Start(ctx context.Context, script string) (*Process, error) {
	ctx, cancel := within(ctx, c.life)
	defer cancel()
	sh, err := c.launch(ctx, script, c.become, longLived)
	if err != nil {
		return nil, onHost(c.name, err)
	}
	p := &Process{Stdin: sh, Stdout: sh.stdout, conn: c, shell: sh, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.err = onHost(c.name, sh.result())
	}()
	return p, nil
}

// Done is closed when the script has ended or the connection is lost.
func (p *Process) Done() <-chan struct{} { return p.done }

// Close closes the script's stdin and returns how it ended. A script that
// has not ended within the login timeout, or 10 s, is sent SIGTERM.
func (p *Process) Close() error {
	timeout := min(p.conn.timeout, DefaultTimeout)
	p.closing.Do(func() { go func() { _ = p.shell.CloseWrite() }() })
	select {
	case <-p.done:
		return p.err
	case <-time.After(timeout):
		p.conn.terminate(p.shell, p.conn.become)
		return fmt.Errorf("%s: the script was still running %v after its stdin was closed", p.conn.name, timeout)
	}
}
