package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/tasks"
)

// update changes one control plane and restarts its pods, the API server first. If one does not come back, all is put back.
type update struct {
	*server
	// files are written first, and then prepare runs. unprepare takes that back.
	files              []host.File
	prepare, unprepare tasks.Action
	// restarts names the pods that restart even if their manifests stay.
	restarts []string
	// render gives the new manifests for the present ones. It is nil if they stay.
	render func(context.Context, manifests) (manifests, error)
	// finish runs once all pods are back.
	finish tasks.Action

	// The fields below are filled in while the task runs.
	from, to manifests
	begun    []string
}

// manifests holds a control plane's, by pod.
type manifests map[string][]byte

func manifestsIn(h *host.Host, files map[string][]byte) manifests {
	all := manifests{}
	for _, name := range podNames {
		if content, _ := podOn(h, name).Definition(files); content != nil {
			all[name] = content
		}
	}
	return all
}

func (u *update) task(id, name string, guard tasks.Action) tasks.Task {
	task := u.host.Task(id, name, u.begin, u.host.Write(u.files...), u.prepare, u.restartAll)
	task.Disruptive, task.Diff = true, u.host.Diff(u.files...)
	task.Guard, task.Undo = guard, u.undo
	task.Verify = tasks.Sequence(u.finish, u.clearMarkers(podNames))
	return task
}

// begin reads the manifests anew, since the same plan may have rewired them, and marks the pods that will restart.
func (u *update) begin(ctx context.Context) error {
	var places []string
	for _, name := range podNames {
		places = append(places, podOn(u.host, name).Places()...)
	}
	found, err := u.host.Query(ctx, host.Query{Files: places})
	u.from = manifestsIn(u.host, found.Files)
	if u.to = u.from; err == nil && u.render != nil {
		u.to, err = u.render(ctx, u.from)
	}
	if err != nil {
		return err
	}
	var marks []script.Script
	for _, name := range u.changing() {
		marks = append(marks, script.Touch(host.RestartMarker(name)))
	}
	return u.host.Run(marks...)(ctx)
}

func (u *update) changing() []string {
	return slices.DeleteFunc(slices.Clone(podNames), func(name string) bool {
		return u.from[name] == nil || bytes.Equal(u.from[name], u.to[name]) && !slices.Contains(u.restarts, name)
	})
}

func (u *update) clearMarkers(names []string) tasks.Action {
	var markers []string
	for _, name := range names {
		markers = append(markers, host.RestartMarker(name))
	}
	return u.host.Remove(markers...)
}

func (u *update) restartAll(ctx context.Context) error {
	return u.switchAll(ctx, u.changing(), u.to, u.from, true)
}

// switchAll restarts the controller manager and the scheduler side by side, once the API server is back.
func (u *update) switchAll(ctx context.Context, names []string, to, from manifests, verify bool) error {
	var waits []tasks.Action
	for i, name := range names {
		r := &restart{pod: podOn(u.host, name)}
		u.begun = append(u.begun, name)
		if err := r.switchTo(to[name], from[name])(ctx); err != nil {
			return err
		}
		waits = append(waits, r.await(readyTimeout, r.isHealthy))
		if verify && (name == host.APIServer || i == len(names)-1) {
			if err := tasks.Interruptible(tasks.Sequence(waits...))(ctx); err != nil {
				return err
			}
			waits = nil
		}
	}
	return nil
}

func (u *update) undo(ctx context.Context) error {
	names := slices.Clone(u.begun)
	if err := tasks.Sequence(u.host.Restore(host.PathsOf(u.files)...), u.unprepare)(ctx); err != nil {
		return err
	}
	// A server that was down before is not waited for.
	if err := u.switchAll(ctx, names, u.from, u.to, u.ready); err != nil {
		return err
	}
	// A pod that has not had its turn still needs it if its certificates are new, or if it did before.
	if u.prepare == nil && u.pendingRestarts() == nil {
		names = podNames
	}
	return u.clearMarkers(names)(ctx)
}

// othersServe keeps a restart from taking the last API server, and a change that has broken one from going on to the next.
func (s *State) othersServe(restarting *server, allowDowntime bool) tasks.Action {
	if allowDowntime || !restarting.ready || len(s.servers) == 1 {
		return nil
	}
	others := slices.DeleteFunc(s.established(), func(other *server) bool { return other.host == restarting.host })
	isUnreachable := func(other *server) bool { return !other.host.Reachable() }
	return func(ctx context.Context) error {
		const advice = "repair it first, or pass --allow-downtime"
		if i := slices.IndexFunc(s.servers, isUnreachable); len(others) == 0 && i >= 0 {
			return fmt.Errorf("%s is unreachable, so no other API server is known to serve; %s", s.servers[i].host.Name, advice)
		}
		for _, other := range others {
			if err := tasks.Until(ctx, time.Minute, other.isReadyNow); err != nil {
				return fmt.Errorf("the API server on %s is not ready; %s: %w", other.host.Name, advice, err)
			}
		}
		return nil
	}
}

func (s *server) isReadyNow(ctx context.Context) error {
	running, err := s.pod.Running(ctx)
	if err != nil || len(running) == 0 {
		return cmp.Or(err, errors.New("it does not run"))
	}
	return (&restart{pod: s.pod}).isHealthy(ctx, running[0])
}
