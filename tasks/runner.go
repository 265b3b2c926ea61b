package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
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

// Run prepares all tasks, then does them step by step until one fails.
// When ctx ends, a disruptive step under way is seen through, so that nothing is left half stopped.
func (r Runner) Run(ctx context.Context, plan Plan) (err error) {
	if err := r.prepare(ctx, plan.Tasks()); err != nil {
		return err
	}
	var attempts []*attempt
	defer func() { err = errors.Join(err, finally(context.WithoutCancel(ctx), attempts)) }()
	for _, step := range plan {
		batches := [][]Task{step.Tasks}
		if step.disruptive() && !step.Outage {
			batches = slices.Collect(slices.Chunk(step.Tasks, 1))
		}
		for _, batch := range batches {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			queues := byHost(batch)
			attempts = append(attempts, slices.Concat(queues...)...)
			if err := r.runBatch(ctx, batch, queues); err != nil {
				return err
			}
		}
	}
	return nil
}

func finally(ctx context.Context, attempts []*attempt) error {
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

func (r Runner) prepare(ctx context.Context, all []Task) error {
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

// attempt is a task under way.
type attempt struct {
	Task
	began time.Time
	// refused tells that the guard failed, so there is nothing to undo.
	refused bool
	err     error
}

// runBatch verifies only when every task is done, since one member's health may need the others' start.
func (r Runner) runBatch(ctx context.Context, batch []Task, queues [][]*attempt) error {
	interruptible := ctx
	if (Step{Tasks: batch}).disruptive() {
		ctx = context.WithoutCancel(ctx)
	}
	Each(r.Forks, queues, func(_ int, queue []*attempt) {
		for _, a := range queue {
			if ctx.Err() != nil {
				return
			}
			if r.do(ctx, interruptible, a); a.err != nil {
				return
			}
		}
	})
	all := slices.DeleteFunc(slices.Concat(queues...), func(a *attempt) bool { return a.began.IsZero() })
	allDone := len(all) == len(batch) && !slices.ContainsFunc(all, func(a *attempt) bool { return a.err != nil })
	errs := make([]error, len(all))
	Each(r.Forks, all, func(i int, a *attempt) {
		if a.err == nil && a.Verify != nil {
			if allDone {
				a.err = a.Verify(ctx)
			}
			r.succeed(a)
		}
		errs[i] = r.fail(ctx, a)
	})
	if err := errors.Join(errs...); err != nil || !allDone {
		return errors.Join(context.Cause(interruptible), err)
	}
	return nil
}

func (r Runner) do(ctx, interruptible context.Context, a *attempt) {
	a.began = time.Now()
	r.notify(a, Started)
	if a.err = Sequence(a.Guard)(interruptible); a.err != nil {
		a.refused = true
		return
	}
	if a.err = a.Do(ctx); a.Verify == nil {
		r.succeed(a)
	}
}

func (r Runner) succeed(a *attempt) {
	if a.err == nil {
		r.notify(a, Changed)
	}
}

// fail rolls back a task that has failed, and returns its error.
func (r Runner) fail(ctx context.Context, a *attempt) error {
	if a.err == nil {
		return nil
	}
	var err error = taskError{a.Task, a.err}
	if a.Undo != nil && !a.refused {
		r.notify(a, RollingBack)
		if undoErr := a.Undo(context.WithoutCancel(ctx)); undoErr != nil {
			err = fmt.Errorf("%w\nrolling back failed too: %w", err, undoErr)
		} else {
			err = fmt.Errorf("%w\nthe change on %s was rolled back, and the rollout stopped", err, a.Host)
		}
	}
	r.notify(a, Failed)
	return err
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

func (r Runner) notify(a *attempt, outcome Outcome) {
	if r.Notify != nil {
		r.Notify(Event{a.Task, outcome, time.Since(a.began)})
	}
}

func byHost(batch []Task) [][]*attempt {
	var queues [][]*attempt
	index := map[string]int{}
	for _, t := range batch {
		i, seen := index[t.Host]
		if !seen {
			i, index[t.Host], queues = len(queues), len(queues), append(queues, nil)
		}
		queues[i] = append(queues[i], &attempt{Task: t})
	}
	return queues
}

// Each calls work for every item, at most limit at a time, and waits. A limit of zero means none.
func Each[T any](limit int, items []T, work func(int, T)) {
	if limit <= 0 {
		limit = len(items)
	}
	slots := make(chan struct{}, limit)
	var wg sync.WaitGroup
	for i, item := range items {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			work(i, item)
		})
	}
	wg.Wait()
}
