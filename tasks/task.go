// Package tasks is the engine: a plan describes changes, and only the runner makes them.
package tasks

import (
	"context"
	"slices"
)

// Action is one part of a task's work.
type Action func(context.Context) error

// Task is one change on one host. Every action but Do may be nil.
type Task struct {
	Host string
	Name string
	// Diff shows the change. It never holds a secret.
	Diff string
	// Disruptive marks a task that stops or reconfigures something in use.
	Disruptive bool

	// Prepare gets what Do will need, and changes no host. All tasks are prepared before any is done.
	Prepare Action
	// Guard refuses the task if it is not safe at this moment.
	Guard Action
	Do    Action
	// Verify waits until the change has proved itself.
	Verify Action
	// Undo runs if Do or Verify fails.
	Undo Action
	// Finally runs when the plan ends, however it ends, if Do has begun.
	Finally Action
}

// Step is a set of tasks that ends before the next begins.
// Hosts work side by side, unless a task is disruptive: then the tasks go one by one.
type Step struct {
	Tasks []Task
	// Outage lets disruptive tasks run together, for a service that is down anyway or is meant to be.
	Outage bool
}

// Plan is a list of steps.
type Plan []Step

// Add appends a step with the tasks, if there are any.
func (p *Plan) Add(tasks ...Task) { p.add(Step{Tasks: tasks}) }

// AddOutage appends a step in which disruptive tasks run together.
func (p *Plan) AddOutage(tasks ...Task) { p.add(Step{Tasks: tasks, Outage: true}) }

func (p *Plan) add(step Step) {
	if len(step.Tasks) > 0 {
		*p = append(*p, step)
	}
}

// Tasks lists every task in order.
func (p Plan) Tasks() []Task {
	var all []Task
	for _, step := range p {
		all = append(all, step.Tasks...)
	}
	return all
}

func (s Step) disruptive() bool {
	return slices.ContainsFunc(s.Tasks, func(t Task) bool { return t.Disruptive })
}

// Sequence runs actions in turn, until one fails. It passes over nil ones.
func Sequence(actions ...Action) Action {
	return func(ctx context.Context) error {
		for _, action := range actions {
			if action == nil {
				continue
			}
			if err := action(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}
