package controlplane

import (
	"context"
	"fmt"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// roll takes one API server from one manifest to another.
type roll struct {
	*server
	from, to *manifest
	storage  spec.Storage
	restart  *restart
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
	task := r.host.Task("apiserver.restart", "rewire the API server", r.host.Run(script.Touch(restartMarker)),
		r.restart.switchTo(r.to.content, r.from.content), noteSwitch)
	task.Disruptive = true
	task.Diff = r.diff()
	task.Guard = r.probe
	if task.Diff == "" {
		task.Name = "restart the API server"
	}
	if r.ready {
		task.Verify = tasks.Sequence(r.await(r.to, readyTimeout), done)
		task.Undo = func(ctx context.Context) error {
			if !switched {
				return tasks.Sequence(r.host.Write(r.file(r.from)), r.pod.Start)(ctx)
			}
			isBack := tasks.Interruptible(r.await(r.from, readyTimeout))
			return tasks.Sequence(r.restart.switchTo(r.from.content, r.to.content), isBack, done)(ctx)
		}
		return task
	}
	// A server that was down may be so for other reasons, which must not hold up a repair of etcd.
	// The run fails at its end if the server is still down.
	task.Verify = tasks.Sequence(func(ctx context.Context) error {
		if _, err := r.host.Ask(ctx, script.Systemctl("is-active", "kubelet")); err == nil {
			_ = r.await(r.to, time.Minute)(ctx)
		}
		return nil
	}, done)
	return task
}

func (r *roll) startTask() tasks.Task {
	task := r.host.Task("apiserver.start", "start the API server", r.restart.switchTo(r.to.content, nil))
	task.Diff = r.diff()
	task.Guard = r.probe
	task.Verify = tasks.Sequence(r.await(r.to, readyTimeout), r.host.Remove(restartMarker))
	return task
}

// await waits for /readyz of a new process with a manifest's wiring.
func (r *roll) await(m *manifest, timeout time.Duration) tasks.Action {
	return r.restart.await(timeout, func(ctx context.Context, p host.Process) error {
		if m.wiring().differsFrom(p) {
			return fmt.Errorf("it runs with other etcd flags than those in %s", r.pod.Manifest())
		}
		return r.api.Ready(ctx)
	})
}
