package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// cordonAnnotation is on a node for as long as its cordon is ours.
const cordonAnnotation = "etcdspray/cordoned"

func isCordonedByUs(n kubeapi.Node) bool { return n.Metadata.Annotations[cordonAnnotation] != "" }

// setCordon leaves alone a cordon that is somebody else's.
func setCordon(api *kubeapi.Client, name string, cordoned bool) tasks.Action {
	return kubeapi.Retry(func(ctx context.Context) error {
		n, err := kubeapi.Get[kubeapi.Node](ctx, api, kubeapi.NodePath(name))
		if err != nil || cordoned && n.Spec.Unschedulable || !cordoned && !isCordonedByUs(n) {
			return kubeapi.UnlessAbsent(err)
		}
		var patch struct {
			Metadata kubeapi.Version `json:"metadata"`
			Spec     struct {
				Unschedulable bool `json:"unschedulable"`
			} `json:"spec"`
		}
		patch.Metadata.ResourceVersion, patch.Spec.Unschedulable = n.Metadata.ResourceVersion, cordoned
		patch.Metadata.Annotations = map[string]*string{cordonAnnotation: nil}
		if cordoned {
			patch.Metadata.Annotations[cordonAnnotation] = new("true")
		}
		return kubeapi.Patch(ctx, api, kubeapi.NodePath(name), patch)
	})
}

func uncordonTask(api *kubeapi.Client, host string, n kubeapi.Node) tasks.Task {
	return tasks.Task{ID: "node.uncordon", Host: host, Name: "uncordon the node", Do: setCordon(api, n.Metadata.Name, false)}
}

// drain empties a node with the kubectl of an API server's host.
type drain struct {
	api  *kubeapi.Client
	node kubeapi.Node
	spec.Drain
}

// task takes the cordon back however the plan ends. A node that has been removed by then has none.
func (d drain) task(host string, mustSucceed bool) tasks.Task {
	name := d.node.Metadata.Name
	task := tasks.Task{ID: "node.drain", Host: host, Name: "cordon the node", Disruptive: true, Do: setCordon(d.api, name, true)}
	var stuck error
	// A kubelet that is gone would never report its pods as stopped.
	if d.Enabled && d.node.Reports() {
		task.Name = "drain the node"
		task.Do = tasks.Sequence(task.Do, tasks.Interruptible(func(ctx context.Context) error {
			if stuck = d.run(ctx); mustSucceed {
				return stuck
			}
			return context.Cause(ctx)
		}))
	}
	task.Finally = func(ctx context.Context) error {
		if stuck != nil && !d.UncordonOnFailure {
			return nil
		}
		return setCordon(d.api, name, false)(ctx)
	}
	return task
}

func (d drain) run(ctx context.Context) error {
	err := d.try(ctx, d.Eviction)
	if err != nil && d.Fallback != nil && ctx.Err() == nil {
		err = d.try(ctx, *d.Fallback, "--disable-eviction")
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	pods, _ := podsOn(ctx, d.api, d.node)
	var left []string
	for _, pod := range pods {
		if !pod.Metadata.IsOwnedBy("DaemonSet") && !pod.Metadata.IsOwnedBy("Node") {
			left = append(left, pod.Metadata.String())
		}
	}
	if left == nil {
		return err
	}
	why := "they have not stopped within drain_timeout"
	if strings.Contains(err.Error(), "disruption budget") {
		why = "a disruption budget forbids it; see `kubectl get pdb -A`"
	}
	return errors.New("these pods are still there, since " + why + ": " + strings.Join(left, ", "))
}

func (d drain) try(ctx context.Context, a spec.DrainAttempts, flags ...string) error {
	args := slices.Concat(d.api.KubectlFlags(), []string{
		"drain", d.node.Metadata.Name, "--force", "--ignore-daemonsets", "--delete-emptydir-data",
		"--grace-period", strconv.Itoa(a.GracePeriod), "--timeout", a.Timeout, "--pod-selector", d.PodSelector,
	}, flags)
	for attempt := 0; ; attempt++ {
		_, err := d.api.Host.Ask(ctx, script.Command("kubectl", args...))
		if err == nil || attempt >= a.Retries {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(a.Delay):
		}
	}
}

// DrainTask empties a node that is to be removed.
func DrainTask(api *kubeapi.Client, host string, n kubeapi.Node, d spec.Drain) tasks.Task {
	d.Enabled, d.PodSelector = true, ""
	task := drain{api, n, d}.task(host, d.MustSucceedForRemoval)
	task.Name = "drain the node " + n.Metadata.Name
	return task
}

// DeleteTask takes a node out of the API, which then deletes its pods.
func DeleteTask(api *kubeapi.Client, host string, n kubeapi.Node) tasks.Task {
	return tasks.Task{
		ID: "node.delete", Host: host, Name: "delete the node " + n.Metadata.Name, Disruptive: true,
		Do: kubeapi.Retry(func(ctx context.Context) error { return api.Delete(ctx, kubeapi.NodePath(n.Metadata.Name)) }),
	}
}

// silenceTimeout covers the 50 s that the controller manager gives a kubelet, and its own election.
const silenceTimeout = 2 * time.Minute

// AwaitSilence comes before a host joins under the name of a node that is still there, which keeps its labels and its pod range.
// If that node's kubelet goes on reporting, it is on another machine.
func AwaitSilence(api *kubeapi.Client, host string, n kubeapi.Node) tasks.Task {
	name := n.Metadata.Name
	return tasks.Task{
		ID: "node.await-silence", Host: host, Name: "wait until the old kubelet of " + name + " counts as gone", Do: tasks.Sequence(),
		Verify: func(ctx context.Context) error {
			return tasks.Until(ctx, silenceTimeout, func(ctx context.Context) error {
				now, err := kubeapi.Get[kubeapi.Node](ctx, api, kubeapi.NodePath(name))
				if err == nil && now.Reports() {
					return fmt.Errorf("a kubelet on another machine reports as %s; stop it, or correct this host's ansible_host", name)
				}
				return kubeapi.UnlessAbsent(err)
			})
		},
	}
}
