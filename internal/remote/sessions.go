package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"golang.org/x/crypto/ssh"
)

// defaultMaxSessions is sshd's default. A lower limit is learnt from refusals.
const defaultMaxSessions = 10

// sshTransport shares a connection's sessions among its users. They queue for a free one, unless
// all are held for long (by the lock and by relays): only then is another connection made.
type sshTransport struct {
	first   *link
	another func(context.Context) (*link, error)

	mu      sync.Mutex
	open    map[*link]int
	limit   int           // of sessions on one link
	pending int           // brief sessions and logins: things worth waiting for
	changed chan struct{} // closed and replaced when waiting may be over
}

func newSSHTransport(first *link, another func(context.Context) (*link, error)) *sshTransport {
	return &sshTransport{
		first:   first,
		another: another,
		open:    map[*link]int{first: 0},
		limit:   defaultMaxSessions,
		changed: make(chan struct{}),
	}
}

func (t *sshTransport) dial(ctx context.Context, _, addr string) (net.Conn, error) {
	return t.first.forward(ctx, addr)
}

func (t *sshTransport) exec(ctx context.Context, command string, span lifespan) (session, error) {
	return t.request(ctx, "exec", command, span)
}

func (t *sshTransport) subsystem(ctx context.Context, name string) (session, error) {
	return t.request(ctx, "subsystem", name, brief)
}

func (t *sshTransport) request(ctx context.Context, kind, argument string, span lifespan) (session, error) {
	return await(ctx, func() (session, error) {
		s, err := t.openSession(ctx, span)
		if err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			s.abort()
			return nil, context.Cause(ctx)
		}
		if s.link.forwardsAgent {
			_, _ = s.SendRequest("auth-agent-req@openssh.com", false, nil) // a fault shows in the next request
		}
		granted, err := s.SendRequest(kind, true, ssh.Marshal(struct{ Argument string }{argument}))
		if granted {
			return s, nil
		}
		s.abort()
		if err != nil {
			return nil, s.link.blame(err)
		}
		return nil, fmt.Errorf("sshd refuses the %s request", kind)
	}, session.abort)
}

func (t *sshTransport) openSession(ctx context.Context, span lifespan) (*sshSession, error) {
	const patience = 3
	for refusals := 0; refusals < patience; {
		place, err := t.reserve(ctx, span)
		if err != nil {
			return nil, err
		}
		channel, requests, err := place.link.openChannel("session", nil)
		if isRefusal(err) { // sshd frees a session a moment after it has closed it
			channel, requests, err = place.link.openChannel("session", nil)
		}
		if err == nil {
			return newSSHSession(place, channel, requests), nil
		}
		if isRefusal(err) && !t.lowerLimit(place.link) {
			refusals++
		}
		place.free()
		if !isRefusal(err) {
			return nil, err
		}
	}
	return nil, errors.New("sshd allows no session; check MaxSessions in its sshd_config")
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*ssh.OpenChannelError](err)
	return refused
}

// lowerLimit learns from a refusal. It reports false if no other session can be the reason.
func (t *sshTransport) lowerLimit(l *link) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	others := t.open[l] - 1
	if others > 0 {
		t.limit = min(t.limit, others)
	}
	return others > 0
}

// place is the right to one session on a link.
type place struct {
	link   *link
	settle func() // tells those in the queue not to count on it
	free   func()
}

func (t *sshTransport) reserve(ctx context.Context, span lifespan) (place, error) {
	for {
		t.mu.Lock()
		for l, open := range t.open {
			if open < t.limit {
				defer t.mu.Unlock()
				return t.take(l, span), nil
			}
		}
		changed, stuck := t.changed, t.pending == 0
		if stuck {
			t.pending++
		}
		t.mu.Unlock()
		if stuck {
			if err := t.grow(ctx); err != nil {
				return place{}, err
			}
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return place{}, context.Cause(ctx)
		}
	}
}

// take is called with the lock held.
func (t *sshTransport) take(l *link, span lifespan) place {
	t.open[l]++
	p := place{link: l, settle: func() {}}
	if span == brief {
		t.pending++
		p.settle = sync.OnceFunc(func() { t.update(func() { t.pending-- }) })
	}
	p.free = func() {
		t.update(func() { t.open[l]-- })
		p.settle()
	}
	return p
}

// grow adds a link that lives and dies with the first.
func (t *sshTransport) grow(ctx context.Context) error {
	defer t.update(func() { t.pending-- })
	l, err := t.another(ctx)
	if err != nil {
		return fmt.Errorf("sshd's MaxSessions calls for another connection: %w", err)
	}
	context.AfterFunc(t.first.life, func() { l.end(context.Cause(t.first.life)) })
	context.AfterFunc(l.life, func() { t.first.end(context.Cause(l.life)) })
	t.update(func() { t.open[l] = 0 })
	return nil
}

func (t *sshTransport) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	close(t.changed)
	t.changed = make(chan struct{})
}

// sshSession is a session channel.
type sshSession struct {
	ssh.Channel
	place
	closed chan struct{}
	status int
	exited bool
}

func newSSHSession(p place, channel ssh.Channel, requests <-chan *ssh.Request) *sshSession {
	s := &sshSession{Channel: channel, place: p, closed: make(chan struct{})}
	go func() {
		defer close(s.closed)
		defer s.free()
		for request := range requests {
			var exit struct{ Status uint32 }
			switch {
			case request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &exit) == nil:
				s.status, s.exited = int(exit.Status), true
			case request.Type == "exit-signal":
				s.status, s.exited = statusSignalled, true
			}
			_ = request.Reply(false, nil) // sshd's keep-alives want an answer, any answer
		}
	}()
	return s
}

func (s *sshSession) Stderr() io.Reader { return s.Channel.Stderr() }

func (s *sshSession) wait() (int, error) {
	<-s.closed
	if !s.exited || s.link.life.Err() != nil { // with the link, the end of the output may be lost
		return 0, s.link.blame(io.EOF)
	}
	return s.status, nil
}

func (s *sshSession) disown() { s.settle() }

func (s *sshSession) abort() {
	s.disown() // sshd counts the session for as long as the program runs
	go func() {
		_, _ = s.SendRequest("signal", false, ssh.Marshal(struct{ Signal string }{"TERM"}))
		s.Close()
	}()
}
