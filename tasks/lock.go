package tasks

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/script"
)

const heartbeat = 10 * time.Second

// ErrLocked is in the error of Acquire if another run has the lock.
var ErrLocked = errors.New("the host is locked")

// Guarded makes a script stop at its first failure, and keeps the next run waiting until it ends.
func Guarded(text string) string { return script.Guard().String() + text }

// Lock keeps other runs off a host.
type Lock struct {
	process *remote.Process
	release chan struct{}
	done    chan struct{}
}

// Acquire takes a host's lock in the holder's name. It calls lost if the lock ends before Release.
func Acquire(ctx context.Context, conn *remote.Conn, holder string, lost func()) (*Lock, error) {
	process, err := conn.Start(ctx, script.Lock(holder).String())
	if err != nil {
		return nil, err
	}
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(process.Stdout).ReadString('\n')
		answers <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if other, held := strings.CutPrefix(answer, "held"); held {
			const advice = "wait for that run to end, or up to a minute if it has lost its connection"
			return nil, errors.Join(fmt.Errorf("%w by%s; %s", ErrLocked, other, advice), process.Close())
		}
		if answer != "locked" {
			return nil, errors.Join(errors.New("cannot take the lock"), process.Close())
		}
	}
	lock := &Lock{process, make(chan struct{}), make(chan struct{})}
	go lock.keep(lost)
	return lock, nil
}

func (l *Lock) keep(lost func()) {
	defer close(l.done)
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-l.release:
			return
		case <-l.process.Done():
			lost()
			return
		case <-ticker.C:
			_, _ = io.WriteString(l.process.Stdin, ".")
		}
	}
}

// Release gives the lock up, and waits until the host has.
func (l *Lock) Release() {
	close(l.release)
	<-l.done
	_ = l.process.Close()
}
