package controlplane

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// readyPatience covers the old process's grace period and the new one's start.
const readyPatience = 4 * time.Minute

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
	task := r.host.Task("rewire the API server", r.host.Run(host.Touch(restartMarker)), r.switchTo(r.to), func(context.Context) error {
		switched = true
		return nil
	})
	task.Disruptive, task.Diff, task.Guard = true, r.diff(), r.probe
	if task.Diff == "" {
		task.Name = "restart the API server"
	}
	if r.ready {
		task.Verify = tasks.Sequence(r.await(readyPatience), done)
		task.Undo = func(ctx context.Context) error {
			if !switched {
				return tasks.Sequence(r.host.Write(r.file(r.from)), r.pod.Start)(ctx)
			}
			return tasks.Sequence(r.switchTo(r.from), r.await(readyPatience), done)(ctx)
		}
		return task
	}
	// A server that was down may be so for other reasons, which must not hold up a repair of etcd.
	// The run fails at its end if the server is still down.
	task.Verify = tasks.Sequence(func(ctx context.Context) error {
		if _, err := r.host.Ask(ctx, "systemctl is-active kubelet"); err == nil {
			_ = r.await(time.Minute)(ctx)
		}
		return nil
	}, done)
	return task
}

func (r *roll) startTask() tasks.Task {
	task := r.host.Task("start the API server", r.watch(r.to), r.host.Write(r.file(r.to)), r.pod.Start)
	task.Diff, task.Guard, task.Verify = r.diff(), r.probe, tasks.Sequence(r.await(readyPatience), r.host.Remove(restartMarker))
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
func (r *roll) await(patience time.Duration) tasks.Action {
	return func(ctx context.Context) error {
		err := tasks.Until(ctx, patience, func(ctx context.Context) error {
			running, err := r.pod.Running(ctx)
			if err != nil {
				return tasks.Hopeless(err)
			}
			if slices.ContainsFunc(running, r.isOld) {
				return errors.New("the kubelet has not stopped the old API server")
			}
			if slices.ContainsFunc(running, func(p host.Process) bool { return !wiringIn(p.Flag).equal(r.next.wiring()) }) {
				return fmt.Errorf("the API server runs with other etcd flags than those in %s", r.pod.Manifest())
			}
			err = errors.New("it does not run")
			if len(running) > 0 {
				err = r.api.ready(ctx)
			}
			if err == nil {
				return nil
			}
			if crash := r.crashed(ctx); crash != nil {
				return tasks.Hopeless(crash)
			}
			return fmt.Errorf("the API server is not ready: %w", err)
		})
		return r.host.WithLog(ctx, err, r.pod.LogScript())
	}
}

func (r *roll) isOld(p host.Process) bool {
	return slices.ContainsFunc(r.old, func(old host.Process) bool { return old.PID == p.PID })
}

// probe tries each endpoint that is new to the server as the server will: from its host, with its files, by that name.
// A member that is known to be down is listed all the same.
func (r *roll) probe(ctx context.Context) error {
	have, w := r.from.wiring(), r.to.wiring()
	found, err := r.host.Query(ctx, host.Query{Files: []string{w.ca, w.client.Cert, w.client.Key}})
	if err != nil {
		return err
	}
	cert, err := tls.X509KeyPair(found.Files[w.client.Cert], found.Files[w.client.Key])
	if err != nil {
		return fmt.Errorf("%s: %w", w.client.Cert, err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(found.Files[w.ca])
	client := r.host.HTTP(&tls.Config{Certificates: []tls.Certificate{cert}, RootCAs: roots})
	known := slices.Concat(have.servers, have.events())
	for _, e := range slices.Concat(r.storage.Main, r.storage.Events) {
		isNew := !slices.Contains(known, e.URL) || have.client != w.client
		if !isNew || !e.Healthy || !slices.Contains(slices.Concat(w.servers, w.events()), e.URL) {
			continue
		}
		if err := tasks.Until(ctx, 5*time.Second, func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, lookTimeout)
			defer cancel()
			_, err := (&apiClient{e.URL, client}).do(ctx, http.MethodGet, "/version", http.Header{}, nil)
			return err
		}); err != nil {
			return fmt.Errorf("%s does not answer from this host, so it is not wired; check the route and the firewall: %w", e.URL, err)
		}
	}
	return nil
}
