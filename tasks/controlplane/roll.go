package controlplane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// readyTimeout covers the old process's grace period and the new one's start.
const readyTimeout = 4 * time.Minute

// roll takes one API server from one manifest to another.
type roll struct {
	*server
	from, to *manifest
	storage  spec.Storage

	// old and crashed are from just before the last switch, and next is what it switched to.
	old     []host.Process
	next    *manifest
	crashed tasks.Action
}

func (r *roll) file(m *manifest) host.File {
	return host.File{Path: r.pod.Manifest(), Mode: 0o600, Content: m.content}
}

func (r *roll) diff() string {
	return host.Snapshot{Files: map[string][]byte{r.pod.Manifest(): r.from.content}}.Diff(r.file(r.to))
}

func (r *roll) task() tasks.Task {
	done := r.host.Remove(restartMarker)
	var switched bool
	noteSwitch := func(context.Context) error {
		switched = true
		return nil
	}
	task := r.host.Task("apiserver.restart", "rewire the API server", r.host.Run(script.Touch(restartMarker)), r.switchTo(r.to), noteSwitch)
	task.Disruptive = true
	task.Diff = r.diff()
	task.Guard = r.probe
	if task.Diff == "" {
		task.Name = "restart the API server"
	}
	if r.ready {
		task.Verify = tasks.Sequence(r.await(readyTimeout), done)
		task.Undo = func(ctx context.Context) error {
			if !switched {
				return tasks.Sequence(r.host.Write(r.file(r.from)), r.pod.Start)(ctx)
			}
			return tasks.Sequence(r.switchTo(r.from), tasks.Interruptible(r.await(readyTimeout)), done)(ctx)
		}
		return task
	}
	// A server that was down may be so for other reasons, which must not hold up a repair of etcd.
	// The run fails at its end if the server is still down.
	task.Verify = tasks.Sequence(func(ctx context.Context) error {
		if _, err := r.host.Ask(ctx, script.Systemctl("is-active", "kubelet")); err == nil {
			_ = r.await(time.Minute)(ctx)
		}
		return nil
	}, done)
	return task
}

func (r *roll) startTask() tasks.Task {
	task := r.host.Task("apiserver.start", "start the API server", r.watch(r.to), r.host.Write(r.file(r.to)), r.pod.Start)
	task.Diff = r.diff()
	task.Guard = r.probe
	task.Verify = tasks.Sequence(r.await(readyTimeout), r.host.Remove(restartMarker))
	return task
}

func (r *roll) watch(next *manifest) tasks.Action {
	return func(ctx context.Context) (err error) {
		r.next = next
		if r.old, err = r.pod.Running(ctx); err == nil {
			r.crashed, err = r.pod.WatchCrashes(ctx)
		}
		return err
	}
}

func (r *roll) switchTo(m *manifest) tasks.Action {
	// The kubelet restarts a pod only for a manifest that differs.
	if bytes.Equal(r.from.content, r.to.content) {
		return tasks.Sequence(r.pod.Stop, r.watch(m), r.pod.Start)
	}
	return tasks.Sequence(r.watch(m), r.host.Write(r.file(m)))
}

// await waits for /readyz of a new process. The old one goes on answering for a while.
func (r *roll) await(timeout time.Duration) tasks.Action {
	return func(ctx context.Context) error {
		err := tasks.Until(ctx, timeout, func(ctx context.Context) error {
			running, err := r.pod.Running(ctx)
			if err != nil {
				return tasks.Hopeless(err)
			}
			if slices.ContainsFunc(running, r.isOld) {
				return errors.New("the kubelet has not stopped the old API server")
			}
			if slices.ContainsFunc(running, r.next.wiring().differsFrom) {
				return fmt.Errorf("the API server runs with other etcd flags than those in %s", r.pod.Manifest())
			}
			err = errors.New("it does not run")
			if len(running) > 0 {
				err = r.api.Ready(ctx)
			}
			if err == nil {
				return nil
			}
			if crash := r.crashed(ctx); crash != nil {
				return tasks.Hopeless(crash)
			}
			return fmt.Errorf("the API server is not ready: %w", err)
		})
		return r.host.WithLog(ctx, err, r.pod.Log())
	}
}

func (r *roll) isOld(p host.Process) bool {
	return slices.ContainsFunc(r.old, func(old host.Process) bool { return old.PID == p.PID })
}
