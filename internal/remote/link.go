package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

var errForwardingDenied = errors.New("sshd does not forward TCP")

// link is one SSH connection, watched so that nothing waits on it once the host is gone.
type link struct {
	client        *ssh.Client
	life          context.Context // its cause says why the link ended
	end           context.CancelCauseFunc
	forwardsAgent bool
}

func newLink(parent context.Context, client *ssh.Client, w *watchedConn, e *endpoint) *link {
	l := &link{client: client}
	l.life, l.end = context.WithCancelCause(parent)
	l.forwardsAgent = e.forwardAgent != "" && !e.isJump && agent.ForwardToRemote(client, e.forwardAgent) == nil
	go func() {
		_ = client.Wait() // says no more than EOF
		l.end(fmt.Errorf("%w: the connection to %s was lost", ErrUnreachable, e.address()))
	}()
	go func() {
		defer client.Close()
		l.watch(w, e)
	}()
	return l
}

func (l *link) close() {
	l.end(errClosed)
	l.client.Close()
}

// watch sends keep-alives while the host is quiet, and ends the link when it stays so.
func (l *link) watch(w *watchedConn, e *endpoint) {
	ticker := time.NewTicker(e.aliveInterval)
	defer ticker.Stop()
	for quiet := 0; quiet <= e.aliveCount; {
		select {
		case <-l.life.Done():
			return
		case <-ticker.C:
		}
		if w.received.Swap(false) {
			quiet = 0
		} else if quiet++; quiet == 1 {
			go l.ping() // it blocks when the host is gone
		}
	}
	l.end(fmt.Errorf("%w: %s has been silent for %v", ErrUnreachable, e.address(), time.Duration(e.aliveCount+1)*e.aliveInterval))
}

func (l *link) ping() { _, _, _ = l.client.SendRequest("keepalive@openssh.com", true, nil) }

// withCause replaces the bare error of a broken connection with the reason why it broke.
func (l *link) withCause(err error) error {
	if !isHangUp(err) {
		return err
	}
	select {
	case <-l.life.Done():
		return context.Cause(l.life)
	case <-time.After(time.Second):
		return fmt.Errorf("%w: the server ended the session", ErrUnreachable)
	}
}

func isHangUp(err error) bool {
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe)
}

// openChannel returns an *ssh.OpenChannelError if the server says no.
func (l *link) openChannel(kind string, payload []byte) (ssh.Channel, <-chan *ssh.Request, error) {
	channel, requests, err := l.client.OpenChannel(kind, payload)
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); err != nil && !refused {
		err = l.withCause(io.EOF) // nothing else makes it fail
	}
	return channel, requests, err
}

// forward has sshd open a TCP connection.
func (l *link) forward(ctx context.Context, addr string) (net.Conn, error) {
	host, port, err := splitAddress(addr)
	if err != nil {
		return nil, err
	}
	payload := ssh.Marshal(struct {
		Host       string
		Port       uint32
		Origin     string
		OriginPort uint32
	}{host, uint32(port), "127.0.0.1", 0})
	conn, err := await(ctx, func() (net.Conn, error) {
		channel, requests, err := l.openChannel("direct-tcpip", payload)
		if err != nil {
			return nil, err
		}
		go ssh.DiscardRequests(requests)
		return newPipeConn(channel, channel, func() { channel.Close() }, addr), nil
	}, func(conn net.Conn) { conn.Close() })
	refusal, refused := errors.AsType[*ssh.OpenChannelError](err)
	switch {
	case !refused:
		return conn, err
	case refusal.Reason == ssh.ConnectionFailed && refusal.Message != "open failed": // which is all a denial says
		return nil, connectError(refusal.Message)
	}
	return nil, errForwardingDenied
}

// connectError restores the error behind a host's account of a failed connect(2).
func connectError(message string) error {
	if strings.Contains(strings.ToLower(message), "refused") {
		return syscall.ECONNREFUSED
	}
	return errors.New(oneLine(message))
}
