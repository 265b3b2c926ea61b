package addons

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/tasks"
)

const (
	// upTimeout lets the nodes pull images over a slow line.
	upTimeout = 10 * time.Minute
	// failureTimeout is how long a pod may fail before that is final. One that starts before what it needs fails once or twice.
	failureTimeout = time.Minute
	maxFailures    = 4
	podsShown      = 3
)

// await repeats a check, which also gives the pods that it depends on. If it fails, those say why.
func await(api *kubeapi.Client, check func(context.Context) ([]kubeapi.Pod, error)) tasks.Action {
	return func(ctx context.Context) error {
		var pods []kubeapi.Pod
		began := time.Now()
		err := tasks.Until(ctx, upTimeout, func(ctx context.Context) (err error) {
			pods, err = check(ctx)
			pods = slices.DeleteFunc(pods, func(pod kubeapi.Pod) bool { return !isUnready(pod) })
			if err == nil || time.Since(began) < failureTimeout {
				return err
			}
			for _, pod := range pods[:min(podsShown, len(pods))] {
				if isStuck(ctx, api, pod) {
					pods = []kubeapi.Pod{pod}
					return tasks.Hopeless(err)
				}
			}
			return err
		})
		if err == nil || ctx.Err() != nil {
			return err
		}
		for _, pod := range pods[:min(podsShown, len(pods))] {
			err = errors.Join(err, describe(ctx, api, pod))
		}
		return err
	}
}

func podsOf(ctx context.Context, api *kubeapi.Client, w kubeapi.Workload) ([]kubeapi.Pod, error) {
	pods, err := allPodsOf(ctx, api, w)
	return slices.DeleteFunc(pods, isTerminating), err
}

// allPodsOf includes those that are terminating.
func allPodsOf(ctx context.Context, api *kubeapi.Client, w kubeapi.Workload) ([]kubeapi.Pod, error) {
	var labels []string
	for key, value := range w.Spec.Selector.MatchLabels {
		labels = append(labels, key+"="+value)
	}
	return kubeapi.List[kubeapi.Pod](ctx, api, podsPath(w.Metadata.Namespace)+"?labelSelector="+url.QueryEscape(strings.Join(labels, ",")))
}

func podsPath(namespace string) string { return "/api/v1/namespaces/" + namespace + "/pods" }

func isTerminating(pod kubeapi.Pod) bool { return pod.Metadata.DeletionTimestamp != "" }

func isUnready(pod kubeapi.Pod) bool { return !pod.Status.Conditions.IsReady() }

// holdingUp is the first container that is not ready, in the order in which they start.
func holdingUp(pod kubeapi.Pod) kubeapi.Container {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if !c.Ready {
			return c
		}
	}
	return kubeapi.Container{}
}

func isStuck(ctx context.Context, api *kubeapi.Client, pod kubeapi.Pod) bool {
	c := holdingUp(pod)
	reason := c.State.Waiting.Reason
	if c.RestartCount >= maxFailures || strings.Contains(reason, "Image") || strings.HasPrefix(reason, "CreateContainer") ||
		pod.Status.Conditions.Of("PodScheduled").Reason == "Unschedulable" {
		return true
	}
	// A volume or a sandbox that fails shows in no status.
	last := lastEvent(ctx, api, pod)
	return strings.HasPrefix(last.Reason, "Failed") && last.Count >= maxFailures
}

// describe says why a pod is not ready.
func describe(ctx context.Context, api *kubeapi.Client, pod kubeapi.Pod) error {
	if pod.Spec.NodeName == "" {
		return fmt.Errorf("the pod %s has no node: %s", pod.Metadata, pod.Status.Conditions.Of("PodScheduled").Message)
	}
	c := holdingUp(pod)
	waiting := c.State.Waiting
	why := strings.TrimSuffix(cmp.Or(waiting.Reason, "not ready")+": "+waiting.Message, ": ")
	query := "/log?tailLines=5&container=" + url.QueryEscape(c.Name)
	// A container that has never started has no log, and then the pod's last event tells.
	if log, _ := api.Read(ctx, podsPath(pod.Metadata.Namespace)+"/"+pod.Metadata.Name+query); len(log) > 0 {
		why += "; its last log lines:\n    " + strings.ReplaceAll(strings.TrimSpace(string(log)), "\n", "\n    ")
	} else if waiting.Message == "" {
		why += ": " + lastEvent(ctx, api, pod).Message
	}
	return fmt.Errorf("the pod %s on %s: %s", pod.Metadata, pod.Spec.NodeName, why)
}

// lastEvent is zero if there is none, or the API does not tell.
func lastEvent(ctx context.Context, api *kubeapi.Client, pod kubeapi.Pod) kubeapi.Event {
	selector := url.QueryEscape("involvedObject.name=" + pod.Metadata.Name)
	events, _ := kubeapi.List[kubeapi.Event](ctx, api, "/api/v1/namespaces/"+pod.Metadata.Namespace+"/events?fieldSelector="+selector)
	var last kubeapi.Event
	for _, event := range events {
		if !event.LastTimestamp.Before(last.LastTimestamp) {
			last = event
		}
	}
	return last
}
