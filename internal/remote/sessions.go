package remote

import (
	"context"
	"errors"
	"fmt"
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
	pending int           // shortLived sessions and logins: things worth waiting for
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
	return t.request(ctx, "subsystem", name, shortLived)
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
			_, _ = s.SendRequest("auth-agent-req@openssh.com", false, nil) // a failure shows in the next request
		}
		granted, err := s.SendRequest(kind, true, ssh.Marshal(struct{ Argument string }{argument}))
		if granted {
			return s, nil
		}
		s.abort()
		if err != nil {
			return nil, s.link.withCause(err)
		}
		return nil, fmt.Errorf("sshd refuses the %s request", kind)
	}, session.abort)
}

func (t *sshTransport) openSession(ctx context.Context, span lifespan) (*sshSession, error) {
	const maxRefusals = 3
	for refusals := 0; refusals < maxRefusals; {
		slot, err := t.reserve(ctx, span)
		if err != nil {
			return nil, err
		}
		channel, requests, err := slot.link.openChannel("session", nil)
		if isRefusal(err) { // sshd frees a session a moment after it has closed it
			channel, requests, err = slot.link.openChannel("session", nil)
		}
		if err == nil {
			return newSSHSession(slot, channel, requests), nil
		}
		if isRefusal(err) && !t.lowerLimit(slot.link) {
			refusals++
		}
		slot.free()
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

// slot is room for one session on a link.
type slot struct {
	link        *link
	stopWaiting func() // tells those in the queue not to count on it
	free        func()
}

func (t *sshTransport) reserve(ctx context.Context, span lifespan) (slot, error) {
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
			if err := t.addLink(ctx); err != nil {
				return slot{}, err
			}
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return slot{}, context.Cause(ctx)
		}
	}
}

// take is called with the lock held.
func (t *sshTransport) take(l *link, span lifespan) slot {
	t.open[l]++
	p := slot{link: l, stopWaiting: func() {}}
	if span == shortLived {
		t.pending++
		p.stopWaiting = sync.OnceFunc(func() { t.update(func() { t.pending-- }) })
	}
	p.free = func() {
		t.update(func() { t.open[l]-- })
		p.stopWaiting()
	}
	return p
}

// addLink adds a link that lives and dies with the first.
func (t *sshTransport) addLink(ctx context.Context) error {
	defer t.update(func() { t.pending-- })
	l, err := t.another(ctx)
	if err != nil {
		return fmt.Errorf("sshd's MaxSessions is used up, and opening another connection failed: %w", err)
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
