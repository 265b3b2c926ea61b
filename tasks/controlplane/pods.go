package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/tasks"
)

const (
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
)

// podNames has the API server first, since the others do not start without it.
var podNames = []string{host.APIServer, controllerManager, scheduler}

func podOn(h *host.Host, name string) host.Pod { return host.Pod{Host: h, Name: name, Program: name} }

// pendingRestarts lists the pods that an earlier run has left stopped, or running with older files than those on disk.
func (s *server) pendingRestarts() []string {
	var names []string
	if s.stopped || s.needsRestart {
		names = append(names, host.APIServer)
	}
	for _, name := range podNames[1:] {
		content, stopped := podOn(s.host, name).Definition(s.host.Files)
		if stopped || content != nil && s.host.Exists(host.RestartMarker(name)) {
			names = append(names, name)
		}
	}
	return names
}

// readyTimeout covers the kubelet's longest back-off, which is five minutes, and the new process's start.
const readyTimeout = 6 * time.Minute

// restart follows a static pod from one process to the next.
type restart struct {
	pod host.Pod
	// old and crashed are from just before the last switch.
	old     []host.Process
	crashed tasks.Action
}

func (r *restart) watch(ctx context.Context) (err error) {
	if r.old, err = r.pod.Running(ctx); err == nil {
		r.crashed, err = r.pod.WatchCrashes(ctx)
	}
	return err
}

// switchTo also starts a pod that has been stopped.
func (r *restart) switchTo(manifest, running []byte) tasks.Action {
	// The kubelet restarts a pod only for a manifest that differs.
	if bytes.Equal(manifest, running) {
		return tasks.Sequence(r.pod.Stop, r.watch, r.pod.Start)
	}
	return tasks.Sequence(r.watch, r.pod.Replace(manifest))
}

// await waits until a new process passes a check. The old one goes on answering for a while.
func (r *restart) await(timeout time.Duration, check func(context.Context, host.Process) error) tasks.Action {
	return func(ctx context.Context) error {
		err := tasks.Until(ctx, timeout, func(ctx context.Context) error {
			running, err := r.pod.Running(ctx)
			switch {
			case err != nil:
				return tasks.Hopeless(err)
			case slices.ContainsFunc(running, r.isOld):
				return errors.New("the kubelet has not stopped the old " + r.pod.Name)
			case len(running) == 0:
				err = errors.New("it does not run")
			default:
				err = check(ctx, running[0])
			}
			if err == nil {
				return nil
			}
			if crash := r.crashed(ctx); crash != nil {
				return tasks.Hopeless(fmt.Errorf("%s: %w", r.pod.Name, crash))
			}
			return fmt.Errorf("%s is not ready: %w", r.pod.Name, err)
		})
		return r.pod.Host.WithLog(ctx, err, r.pod.Log())
	}
}

func (r *restart) isOld(p host.Process) bool {
	return slices.ContainsFunc(r.old, func(old host.Process) bool { return old.PID == p.PID })
}

// isHealthy asks a process at the address that its own flags name.
func (r *restart) isHealthy(ctx context.Context, p host.Process) error {
	h := r.pod.Host
	usualPort := map[string]string{controllerManager: "10257", scheduler: "10259"}[r.pod.Name]
	address := kubeapi.LocalAddress(p.Flag("bind-address"), cmp.Or(p.Flag("secure-port"), usualPort))
	if r.pod.Name == host.APIServer {
		return kubeapi.Planned(h, address).Ready(ctx)
	}
	// These two make their own certificates, and nothing is sent to them.
	return answers(h.HTTP(&tls.Config{InsecureSkipVerify: true}), "https://"+address+"/healthz")(ctx)
}
