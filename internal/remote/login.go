package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

// login is one attempt to connect and log in.
type login struct {
	*endpoint
	dialer *Dialer
	jump   *link
	proxy  *proxyProcess

	ctx      context.Context // for the callbacks of the handshake
	deadline *time.Timer

	hostSeen, hostChanged bool
	hostErr               error
	attempts              []attempt
	allowed, tried, notes []string

	rejected bool // the TCP connection failed, and not by a timeout
	dropped  bool // cut off before the server showed its key
}

var errNoAnswer = errors.New("no answer")

func (l *login) run(ctx context.Context) (made *link, err error) {
	if l.via != nil {
		if l.jump, err = l.dialer.jumpLink(ctx, l.via); err != nil {
			return nil, fmt.Errorf("jump host %s: %w", l.via.host, err)
		}
	}
	leave, err := l.dialer.awaitLoginSlot(ctx, l.gate)
	if err != nil {
		return nil, err
	}
	defer leave()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	l.ctx, l.deadline = ctx, time.AfterFunc(l.timeout, func() { cancel(errNoAnswer) })
	defer l.deadline.Stop()

	made, err = l.connect(ctx)
	switch cause := context.Cause(ctx); {
	case err == nil || cause == nil:
		return made, err
	case errors.Is(cause, errNoAnswer):
		return nil, l.unreachable(fmt.Errorf("no answer within %v (-T sets this)", l.timeout))
	default:
		return nil, cause
	}
}

func (l *login) connect(ctx context.Context) (*link, error) {
	config, err := l.clientConfig()
	if err != nil {
		return nil, err
	}
	conn, err := l.open(ctx)
	if err != nil {
		return nil, err
	}
	watchedConn := &watchedConn{Conn: conn}
	client, err := await(ctx, func() (*ssh.Client, error) {
		c, channels, requests, err := ssh.NewClientConn(watchedConn, l.trust.address, config)
		if err != nil {
			return nil, err
		}
		return ssh.NewClient(c, channels, requests), nil
	}, nil)
	if err == nil {
		return newLink(l.dialer.life, client, watchedConn, l.endpoint), nil
	}
	conn.Close()
	if ctx.Err() != nil { // the handshake may still be running
		return nil, err
	}
	return nil, l.explain(err)
}

func (l *login) clientConfig() (*ssh.ClientConfig, error) {
	db, err := l.dialer.knownHosts.load(l.trust)
	if err != nil {
		return nil, fmt.Errorf("cannot read the known hosts: %w", err)
	}
	return &ssh.ClientConfig{
		Config:            l.algorithms,
		User:              l.user,
		AuthCallback:      l.nextAttempt,
		HostKeyAlgorithms: l.trust.offeredAlgorithms(db),
		HostKeyCallback: func(_ string, _ net.Addr, key ssh.PublicKey) error {
			l.hostSeen, l.hostErr = true, l.verifyHost(db, key)
			return l.hostErr
		},
	}, nil
}

// open makes the stream that SSH will run over.
func (l *login) open(ctx context.Context) (conn net.Conn, err error) {
	switch {
	case l.proxyCommand != "":
		if l.proxy, err = startProxy(l.proxyCommand); err != nil {
			return nil, fmt.Errorf("ProxyCommand: %w", err)
		}
		return newPipeConn(l.proxy, l.proxy, l.proxy.stop, l.address()), nil
	case l.jump != nil:
		conn, err = l.jump.forward(ctx, l.address())
		if errors.Is(err, errForwardingDenied) {
			return nil, fmt.Errorf("jump host %s does not forward to %s; allow that with AllowTcpForwarding "+
				"and PermitOpen in its sshd_config, or use a ProxyCommand", l.via.host, l.address())
		}
	default:
		var dialer net.Dialer
		if l.bindAddress != "" {
			if dialer.LocalAddr, err = net.ResolveTCPAddr(l.network, net.JoinHostPort(l.bindAddress, "0")); err != nil {
				return nil, fmt.Errorf("BindAddress: %w", err)
			}
		}
		conn, err = dialer.DialContext(ctx, l.network, l.address())
	}
	if err != nil {
		l.rejected = ctx.Err() == nil && !os.IsTimeout(err)
		return nil, l.unreachable(err)
	}
	return conn, nil
}

// explain turns a failed handshake into advice.
func (l *login) explain(err error) error {
	if l.hostErr != nil {
		return l.hostErr
	}
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return fmt.Errorf("%s has no %s algorithm in common with this client; it offers %s; add one with "+
			"Ciphers, KexAlgorithms, MACs or HostKeyAlgorithms in ~/.ssh/config",
			l.address(), mismatch.What, strings.Join(mismatch.RequestedAlgorithms, ","))
	}
	if !isHangUp(err) && l.allowed != nil {
		return l.refusal(err)
	}
	if !isHangUp(err) {
		return l.unreachable(err)
	}
	// A ProxyCommand may have failed to log in, which must not be repeated.
	l.dropped = !l.hostSeen && (l.proxy == nil || strings.Contains(l.proxy.lastErrorOutput(), "exchange_identification"))
	return l.unreachable(errors.New("the connection was closed before the login was complete"))
}

func (l *login) unreachable(cause error) error {
	if op, ok := errors.AsType[*net.OpError](cause); ok {
		cause = op.Err
	}
	where := l.address()
	if l.via != nil {
		where += " through " + l.via.host
	}
	if l.proxy != nil {
		return fmt.Errorf("%w: %s: %w; check the ProxyCommand, which printed: %q", ErrUnreachable, where, cause, l.proxy.lastErrorOutput())
	}
	return fmt.Errorf("%w: %s: %w; check that the host is up, and its ansible_host and ansible_port", ErrUnreachable, where, cause)
}

// pause stops the clock while the login waits for the user, or for another login that does.
func (l *login) pause() (resume func()) {
	l.deadline.Stop()
	return func() { l.deadline.Reset(l.timeout) }
}

func (l *login) canAsk() bool { return l.dialer.Ask != nil && !l.batch }

func (l *login) ask(question string, echo bool) (string, error) {
	l.dialer.asking.Lock()
	defer l.dialer.asking.Unlock()
	if l.ctx.Err() != nil {
		return "", context.Cause(l.ctx)
	}
	return l.dialer.Ask(l.ctx, question, echo)
}

// watchedConn notes that data has arrived.
type watchedConn struct {
	net.Conn
	received atomic.Bool
}

func (w *watchedConn) Read(p []byte) (int, error) {
	n, err := w.Conn.Read(p)
	if n > 0 {
		w.received.Store(true)
	}
	return n, err
}
