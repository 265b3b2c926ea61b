package controlplane

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/tasks"
)

const registrationTimeout = 2 * time.Minute

var errUnregistered = errors.New("the kubelet has not registered its node")

func (k *kubeadmRun) workerTask(h *host.Host, begin tasks.Action) tasks.Task {
	patches := h.Write(patchFiles(k.want.Kubernetes, k.want.Hosts[h.Name])...)
	isRegistered := k.isRegistered(h)
	join := func(ctx context.Context) error {
		// A kubelet that has failed to register starts anew, with the settings that the inventory has now.
		if hasKubeletJoined(h) && !errors.Is(isRegistered(ctx), errUnregistered) {
			return k.join(h, kubeletStart)(ctx)
		}
		return k.join(h)(ctx)
	}
	// kubeadm may be through as soon as the kubelet has its certificate.
	awaitNode := func(ctx context.Context) error {
		if slices.Contains(k.want.Kubernetes.SkipJoinPhases, kubeletStart) {
			return nil
		}
		return h.WithLog(ctx, tasks.Until(ctx, registrationTimeout, isRegistered), script.KubeletLog())
	}
	return h.Task("kubeadm.join-worker", "join the cluster", patches, moveOldCAAside(h), begin, join, awaitNode, finish(h))
}

func (k *kubeadmRun) isRegistered(h *host.Host) tasks.Action {
	api := k.API()
	if api == nil {
		api = PlannedAPI(k.want, k.via)
	}
	return func(ctx context.Context) error {
		node, err := kubeapi.Get[kubeapi.Node](ctx, api, kubeapi.NodePath(k.want.Hosts[h.Name].Node.Name))
		if kubeapi.UnlessAbsent(err) == nil && !node.Reports() {
			return errUnregistered
		}
		return err
	}
}

// moveOldCAAside is for a worker after `kubeadm reset`, which clears only kubeadm's usual certificate directory.
func moveOldCAAside(h *host.Host) tasks.Action {
	if HasBegunToJoin(h) {
		return nil
	}
	return func(ctx context.Context) error {
		return h.Run(script.MoveAside(time.Now().UTC().Format("2006-01-02_15:04:05"), path.Join(h.Paths.KubeCerts, "ca.crt")))(ctx)
	}
}
