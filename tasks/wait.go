package tasks

import (
	"context"
	"errors"
	"fmt"
	"time"
)

type hopelessError struct{ error }

func (e hopelessError) Unwrap() error { return e.error }

// Hopeless marks an error that more waiting will not mend.
func Hopeless(err error) error {
	if err == nil {
		return nil
	}
	return hopelessError{err}
}

// Until polls a condition until it holds, is hopeless, or has failed for as long as patience lasts.
func Until(ctx context.Context, patience time.Duration, condition Action) error {
	deadline := time.Now().Add(patience)
	for pause := 20 * time.Millisecond; ; pause = min(pause*5/4, 400*time.Millisecond) {
		err := condition(ctx)
		if hopeless, ok := errors.AsType[hopelessError](err); ok {
			return hopeless.error
		}
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("gave up after %s: %w", patience, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
