package tasks

import (
	"context"
	"time"
)

// gracePeriod is how long a wait goes on after Ctrl-C. Most restarts are over by then, and so are verified or rolled back.
const gracePeriod = 3 * time.Second

type runKey struct{}

// uninterrupted gives a context that outlives the run's, and in which only Interruptible notices the end of that.
func uninterrupted(run context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(run), runKey{}, run)
}

// Interruptible marks a wait within a disruptive task's Do or Undo, which are otherwise seen through to their end.
// The wait ends soon after the run is interrupted, so it must leave nothing half done.
func Interruptible(wait Action) Action {
	return func(ctx context.Context) error {
		run, ok := ctx.Value(runKey{}).(context.Context)
		if !ok {
			return wait(ctx)
		}
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		stop := context.AfterFunc(run, func() {
			select {
			case <-ctx.Done():
			case <-time.After(gracePeriod):
				cancel(context.Cause(run))
			}
		})
		defer stop()
		err := wait(ctx)
		if err != nil && ctx.Err() != nil && run.Err() != nil {
			return waitEndedError{context.Cause(ctx)}
		}
		return err
	}
}

// waitEndedError tells that a change was made, and that nobody has seen whether it works.
type waitEndedError struct{ cause error }

func (e waitEndedError) Error() string {
	return "the change was made, and is not verified: " + e.cause.Error()
}
func (e waitEndedError) Unwrap() error { return e.cause }
