package tasks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/etcdspray/etcdspray/internal/progress"
)

type hopelessError struct{ error }

func (e hopelessError) Unwrap() error { return e.error }

// Hopeless marks an error that more waiting will not fix.
func Hopeless(err error) error {
	if err == nil {
		return nil
	}
	return hopelessError{err}
}

// Until polls a condition until it holds, is hopeless, or has failed until the timeout.
func Until(ctx context.Context, timeout time.Duration, condition Action) error {
	deadline := time.Now().Add(timeout)
	defer progress.End(ctx)
	for pause := 20 * time.Millisecond; ; pause = min(pause*5/4, 400*time.Millisecond) {
		err := condition(ctx)
		if hopeless, ok := errors.AsType[hopelessError](err); ok {
			return hopeless.error
		}
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up after %s: %w", timeout, err)
		}
		progress.Waiting(ctx, err)
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}

// Forever is the timeout of a wait that only its context ends.
const Forever = 100 * 365 * 24 * time.Hour

// WhileProgressing runs work that takes as long as there is data. It gives up when measure has said the same for as long as stall.
func WhileProgressing(ctx context.Context, stall time.Duration, measure func(context.Context) string, work Action) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		ticker := time.NewTicker(stall / 10)
		defer ticker.Stop()
		for last, since := "", time.Now(); time.Since(since) < stall; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			if now := measure(ctx); now != last {
				last, since = now, time.Now()
			}
		}
		cancel(fmt.Errorf("gave up after %s without progress", stall))
	}()
	err := work(ctx)
	if cause := context.Cause(ctx); err != nil && cause != nil && !errors.Is(err, cause) {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
}

// Retry repeats an action that may fail by chance, such as a download, with growing pauses.
func Retry(retries int, action Action) Action {
	return func(ctx context.Context) error {
		for attempt, pause := 0, 500*time.Millisecond; ; attempt, pause = attempt+1, min(2*pause, 10*time.Second) {
			err := action(ctx)
			if err == nil || attempt >= retries {
				return err
			}
			progress.Waiting(ctx, fmt.Errorf("trying again after: %w", err))
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(pause):
			}
		}
	}
}
