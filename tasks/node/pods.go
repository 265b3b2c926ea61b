package node

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/tasks"
)

// podsTimeout is for the users' pods to recover from a restart of their kubelet.
const podsTimeout = time.Minute

func podsOn(ctx context.Context, api *kubeapi.Client, n kubeapi.Node) ([]kubeapi.Pod, error) {
	return kubeapi.List[kubeapi.Pod](ctx, api, "/api/v1/pods?fieldSelector="+url.QueryEscape("spec.nodeName="+n.Metadata.Name))
}

func (u *update) notePods(ctx context.Context) error {
	pods, _ := podsOn(ctx, u.api, u.object)
	for _, pod := range pods {
		if pod.Status.Conditions.IsReady() {
			u.readyPods = append(u.readyPods, pod.Metadata.String())
		}
	}
	return nil
}

// awaitPods holds the next node back while pods that the restart has made unready recover. One that stays so is no fault of ours.
func (u *update) awaitPods(ctx context.Context) error {
	_ = tasks.Until(ctx, podsTimeout, func(ctx context.Context) error {
		pods, err := podsOn(ctx, u.api, u.object)
		for _, pod := range pods {
			wasReady := slices.Contains(u.readyPods, pod.Metadata.String())
			if wasReady && !pod.Status.Conditions.IsReady() && pod.Metadata.DeletionTimestamp == "" {
				return errors.New("a pod is not ready")
			}
		}
		return err
	})
	return context.Cause(ctx)
}

// awaitControlPlane follows a new kubelet, which computes other IDs for static pods, and so restarts them, etcd among them.
// The API goes on showing the old pods as ready for a while, so it is the kubelet that is asked.
func (u *update) awaitControlPlane(ctx context.Context) error {
	if !u.object.IsControlPlane() || !u.mayRestartStaticPods() {
		return nil
	}
	return tasks.Until(ctx, reportTimeout, func(ctx context.Context) error {
		pods, err := kubeapi.List[kubeapi.Pod](ctx, u.api, kubeapi.NodePath(u.object.Metadata.Name)+"/proxy/pods")
		pods = slices.DeleteFunc(pods, func(pod kubeapi.Pod) bool { return pod.Metadata.Labels["tier"] != "control-plane" })
		if err == nil && len(pods) == 0 {
			return errors.New("the kubelet has not read its static pods")
		}
		for _, pod := range pods {
			if !pod.Status.Conditions.IsReady() {
				return fmt.Errorf("the pod %s is not ready", pod.Metadata)
			}
		}
		return err
	})
}

// mayRestartStaticPods also holds after a run that was cut short with the new kubelet in place.
func (u *update) mayRestartStaticPods() bool {
	return u.upgradesKubelet() || u.isPending() && u.Exists(u.Paths.Staging())
}
