package remote

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	// maxStartups stays below the 10 unfinished logins at which sshd starts to drop connections.
	maxStartups = 8
	// dropRetries is for when sshd drops one all the same, because others log in too.
	dropRetries = 6
)

// Dialer makes connections that share jump hosts, agents, keys and known hosts.
// It is safe for concurrent use. Set its fields before the first Dial.
type Dialer struct {
	// Ask puts a question to the user; echo is false for secrets. Nil means nobody can be asked.
	Ask func(ctx context.Context, question string, echo bool) (string, error)
	// Warn, if set, hears of problems that do not stop a login.
	Warn func(message string)

	self      account
	systemDir string
	life      context.Context
	end       context.CancelCauseFunc

	configs      memo[string, []option]
	identities   memo[string, *identity]
	certificates memo[string, ssh.PublicKey]
	agents       memo[string, []ssh.Signer]
	loginSlots   memo[string, chan struct{}]
	knownHosts   knownHosts

	asking sync.Mutex

	mu    sync.Mutex
	jumps map[string]*jump
}

// NewDialer returns a Dialer that reads the SSH configuration of the user and of the system.
func NewDialer() *Dialer {
	d := &Dialer{self: currentAccount(), systemDir: "/etc/ssh", jumps: map[string]*jump{}}
	d.knownHosts.accepted = map[string]ssh.PublicKey{}
	d.life, d.end = context.WithCancelCause(context.Background())
	return d
}

// Close ends every connection that the Dialer has made.
func (d *Dialer) Close() error {
	d.end(errClosed)
	return nil
}

func (d *Dialer) onClose(c io.Closer) { context.AfterFunc(d.life, func() { c.Close() }) }

func (d *Dialer) warn(message string) {
	if d.Warn != nil {
		d.Warn(message)
	}
}

// Dial logs in to the host. The connection outlives ctx.
func (d *Dialer) Dial(ctx context.Context, t Target) (*Conn, error) {
	conn, err := d.dial(ctx, t)
	return conn, onHost(t.Name, err)
}

func (d *Dialer) dial(ctx context.Context, t Target) (*Conn, error) {
	if err := t.Become.Check(); err != nil {
		return nil, err
	}
	if t.Local {
		return d.localConn(t), nil
	}
	e, err := d.resolve(ctx, t, 0)
	if err != nil {
		return nil, err
	}
	first, err := d.connect(ctx, e)
	if err != nil {
		return nil, err
	}
	another := func(ctx context.Context) (*link, error) { return d.connect(ctx, e) }
	return &Conn{
		name:      t.Name,
		become:    t.Become.from(e.user),
		timeout:   e.timeout,
		transport: newSSHTransport(first, another),
		life:      first.life,
		close:     first.close,
	}, nil
}

// connect logs in, trying again where that is known to help.
func (d *Dialer) connect(ctx context.Context, e *endpoint) (*link, error) {
	ctx, cancel := within(ctx, d.life)
	defer cancel()
	for try := 1; ; try++ {
		l := &login{endpoint: e, dialer: d}
		made, err := l.run(ctx)
		var delay time.Duration
		switch {
		case l.dropped && try <= dropRetries:
			delay = 20 * time.Millisecond << try
			delay = delay/2 + rand.N(delay/2)
		case l.rejected && try < e.attempts:
			delay = time.Second
		default:
			return made, err
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// awaitLoginSlot waits for a turn to log in to one sshd, and returns the function that ends the turn.
func (d *Dialer) awaitLoginSlot(ctx context.Context, name string) (leave func(), err error) {
	slots, _ := d.loginSlots.get(name, func() (chan struct{}, error) { return make(chan struct{}, maxStartups), nil })
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// jump is the one connection to a jump host, or the attempt to make it.
type jump struct {
	done chan struct{}
	link *link
	err  error
}

// stale reports whether connecting anew could help. A refused login is not repeated.
func (j *jump) stale() bool {
	select {
	case <-j.done:
		return errors.Is(j.err, ErrUnreachable) || j.err == nil && j.link.life.Err() != nil
	default:
		return false
	}
}

func (d *Dialer) jumpLink(ctx context.Context, e *endpoint) (*link, error) {
	d.mu.Lock()
	j := d.jumps[e.path()]
	if j == nil || j.stale() {
		j = &jump{done: make(chan struct{})}
		d.jumps[e.path()] = j
		go func() { // not under ctx: others may be waiting too
			defer close(j.done)
			j.link, j.err = d.connect(d.life, e)
		}()
	}
	d.mu.Unlock()
	select {
	case <-j.done:
		return j.link, j.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// path identifies an endpoint together with the way to it.
func (e *endpoint) path() string {
	if e.via != nil {
		return e.via.path() + "," + e.String()
	}
	return e.proxyCommand + "," + e.String()
}
