package remote

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"time"
)

// Conn is a connection to one host. It is safe for concurrent use.
// Once lost it stays lost: every call fails with ErrUnreachable.
type Conn struct {
	name      string
	become    Become // no Method if the login is the right user already
	timeout   time.Duration
	transport transport
	life      context.Context
	close     func()

	noSFTP, noForwarding atomic.Bool
	wrongPassword        atomic.Pointer[error] // trying it again could lock the account
}

// transport is what differs between SSH and this machine.
type transport interface {
	// exec hands a command line to the login shell.
	exec(ctx context.Context, command string, span lifespan) (session, error)
	// subsystem fails if the host has no such service.
	subsystem(ctx context.Context, name string) (session, error)
	// dial returns errForwardingDenied if the host will not make connections for us.
	dial(ctx context.Context, network, addr string) (net.Conn, error)
}

// session is a program on the host: reads come from its stdout and writes go to its stdin.
type session interface {
	io.ReadWriter
	Stderr() io.Reader
	CloseWrite() error
	// wait returns the exit status, or an error if it will never be known.
	wait() (int, error)
	// disown tells whoever waits for a free session not to count on this one.
	disown()
	// abort asks the program to end and lets go of it. It never blocks.
	abort()
}

const statusSignalled = -1

// lifespan says whether a session is worth waiting for when the server allows no more.
type lifespan bool

const (
	shortLived lifespan = false
	longLived  lifespan = true
)

// Close ends the connection, and with it the stdin of every Process.
func (c *Conn) Close() error {
	c.close()
	return nil
}
