// Package progress carries word of a long step from where it waits to where it is shown.
package progress

import (
	"context"
	"strings"
)

// Status is what a step is busy with. The zero Status has no more to say than the step's name.
type Status struct {
	Text string
	// Done and Total count bytes. Total is not positive if it is unknown.
	Done, Total int64
}

// WholeRun is the step of whatever happens outside a task.
const WholeRun = ""

type (
	listenerKey struct{}
	stepKey     struct{}
)

// Listen has a function hear of every report, from several goroutines.
func Listen(ctx context.Context, listener func(step string, s Status)) context.Context {
	return context.WithValue(ctx, listenerKey{}, listener)
}

// TaskStep names the step of a task.
func TaskStep(host, task string) string { return host + ": " + task }

// Within makes reports count for a step.
func Within(ctx context.Context, step string) context.Context {
	return context.WithValue(ctx, stepKey{}, step)
}

// Report replaces the status of the context's step.
func Report(ctx context.Context, s Status) {
	if listener, ok := ctx.Value(listenerKey{}).(func(string, Status)); ok {
		step, _ := ctx.Value(stepKey{}).(string)
		listener(step, s)
	}
}

// Waiting reports why a step cannot go on yet.
func Waiting(ctx context.Context, reason error) {
	firstLine, _, _ := strings.Cut(reason.Error(), "\n")
	Report(ctx, Status{Text: "waiting: " + firstLine})
}

// End takes the last report back.
func End(ctx context.Context) { Report(ctx, Status{}) }

// Counter reports how many bytes have been written to it.
type Counter struct {
	ctx      context.Context
	status   Status
	reported int64
}

// Count starts a Counter.
func Count(ctx context.Context, text string, total int64) *Counter {
	c := &Counter{ctx: ctx, status: Status{Text: text, Total: total}}
	Report(ctx, c.status)
	return c
}

func (c *Counter) Write(p []byte) (int, error) {
	const every = 256 << 10
	if c.status.Done += int64(len(p)); c.status.Done-c.reported >= every || c.status.Done == c.status.Total {
		c.reported = c.status.Done
		Report(c.ctx, c.status)
	}
	return len(p), nil
}
