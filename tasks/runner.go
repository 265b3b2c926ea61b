package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/progress"
)

// Outcome is how a task ended, or that it has not yet.
type Outcome int

// The outcomes, in the order in which a task may meet them.
const (
	Started Outcome = iota
	Changed
	RollingBack
	Failed
)

// Event tells of a task's progress.
type Event struct {
	Task    Task
	Outcome Outcome
	Elapsed time.Duration
}

// Runner carries out plans.
type Runner struct {
	// Forks is the number of hosts that work at once.
	Forks int
	// Notify hears of every event, from several goroutines.
	Notify func(Event)
}

// attempt is a task under way.
type attempt struct {
	Task
	began time.Time
	// refused tells that the guard failed, so there is nothing to undo.
	refused bool
	err     error
}

func (a *attempt) within(ctx context.Context) context.Context {
	return progress.Within(ctx, progress.TaskStep(a.Host, a.Name))
}

// Run prepares all tasks, then does them step by step until one fails.
// When ctx ends, a disruptive task under way is done to its end, so that nothing is left half stopped.
// Its Verify gets a few more seconds.
func (r Runner) Run(ctx context.Context, plan Plan) (err error) {
	if err := r.prepare(ctx, plan.Tasks()); err != nil {
		return err
	}
	var attempts []*attempt
	defer func() { err = errors.Join(err, cleanUp(context.WithoutCancel(ctx), attempts)) }()
	for _, step := range plan {
		for _, batch := range step.batches() {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			queues := newQueues(batch)
			attempts = append(attempts, slices.Concat(queues...)...)
			if err := r.runBatch(ctx, batch, queues); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r Runner) prepare(ctx context.Context, all []Task) error {
	progress.Report(ctx, progress.Status{Text: "fetching and checking what the changes need"})
	defer progress.End(ctx)
	errs := make([]error, len(all))
	Each(r.Forks, all, func(i int, t Task) { errs[i] = Sequence(t.Prepare)(ctx) })
	// Hosts share downloads, so they share their failures too.
	for _, err := range errs {
		if err != nil {
			return errors.Join(context.Cause(ctx), err)
		}
	}
	return nil
}

// newQueues gives each host its tasks, in order.
func newQueues(batch []Task) [][]*attempt {
	var queues [][]*attempt
	for _, group := range byHost(batch) {
		queue := make([]*attempt, len(group))
		for i, t := range group {
			queue[i] = &attempt{Task: t}
		}
		queues = append(queues, queue)
	}
	return queues
}

// runBatch verifies only when every task is done, since one member's health may need the others' start.
func (r Runner) runBatch(run context.Context, batch []Task, queues [][]*attempt) error {
	ctx := run
	if anyDisruptive(batch) {
		ctx = uninterrupted(run)
	}
	Each(r.Forks, queues, func(_ int, queue []*attempt) {
		for _, a := range queue {
			if ctx.Err() != nil || !r.do(ctx, run, a) {
				return
			}
		}
	})
	begun := slices.DeleteFunc(slices.Concat(queues...), func(a *attempt) bool { return a.began.IsZero() })
	allDone := len(begun) == len(batch) && !slices.ContainsFunc(begun, func(a *attempt) bool { return a.err != nil })
	errs := make([]error, len(begun))
	Each(r.Forks, begun, func(i int, a *attempt) {
		if a.err == nil && a.Verify != nil {
			if allDone {
				a.err = Interruptible(a.Verify)(a.within(ctx))
			}
			r.succeed(a)
		}
		errs[i] = r.fail(run, a)
	})
	if err := errors.Join(errs...); err != nil || !allDone {
		return errors.Join(context.Cause(run), err)
	}
	return nil
}

// do reports whether the host may go on to its next task.
func (r Runner) do(ctx, run context.Context, a *attempt) bool {
	a.began = time.Now()
	r.notify(a, Started)
	if a.err = Sequence(a.Guard)(a.within(run)); a.err != nil {
		a.refused = true
		return false
	}
	a.err = a.Do(a.within(ctx))
	if a.Verify == nil {
		r.succeed(a)
	}
	return a.err == nil
}

func (r Runner) succeed(a *attempt) {
	if a.err == nil {
		r.notify(a, Changed)
	}
}

// fail rolls back a task that has failed, and returns its error. A wait that was cut short shows no fault to roll back.
func (r Runner) fail(run context.Context, a *attempt) error {
	if a.err == nil {
		return nil
	}
	defer r.notify(a, Failed)
	err := taskError{a.Task, a.err}
	if _, cutShort := errors.AsType[waitEndedError](a.err); cutShort || a.refused || a.Undo == nil {
		return err
	}
	r.notify(a, RollingBack)
	if undoErr := a.Undo(a.within(uninterrupted(run))); undoErr != nil {
		return fmt.Errorf("%w\nrolling back failed too: %w", err, undoErr)
	}
	return fmt.Errorf("%w\nthe change on %s was rolled back, and the rollout stopped", err, a.Host)
}

func cleanUp(ctx context.Context, attempts []*attempt) error {
	var errs []error
	for _, a := range slices.Backward(attempts) {
		if a.began.IsZero() || a.refused {
			continue
		}
		if err := Sequence(a.Finally)(ctx); err != nil {
			errs = append(errs, taskError{a.Task, fmt.Errorf("cleaning up failed: %w", err)})
		}
	}
	return errors.Join(errs...)
}

func (r Runner) notify(a *attempt, outcome Outcome) {
	if r.Notify != nil {
		r.Notify(Event{a.Task, outcome, time.Since(a.began)})
	}
}

// taskError names the host once, although the errors of its connection begin with it too.
type taskError struct {
	task  Task
	cause error
}

func (e taskError) Error() string {
	return fmt.Sprintf("%s: %s: %s", e.task.Host, e.task.Name, strings.TrimPrefix(e.cause.Error(), e.task.Host+": "))
}

func (e taskError) Unwrap() error { return e.cause }
