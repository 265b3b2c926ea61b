// Package tasks is the engine: a plan describes changes, and only the runner makes them.
// It knows nothing of etcd or SSH commands, so other programs can run plans of their own with it.
package tasks

import "context"

// Action is one part of a task's work.
type Action func(context.Context) error

// Task is one change on one host. Every action but Do may be nil.
type Task struct {
	// ID names the change for programs, such as etcd.restart. It is the same on every host and in every release.
	ID   string
	Host string
	// Name tells a person what the task does. It may change with any release.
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
