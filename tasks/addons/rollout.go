package addons

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

// Pace is how many of a DaemonSet's pods may be down while it is rolled out. Nodes that are down anyway count too.
type Pace int

// minReadySeconds stops a rollout at its first pods if they exit soon, since neither kube-proxy nor flannel has a readiness probe.
const minReadySeconds = 3

// restartFields make a DaemonSet replace its pods at a pace, whenever the checksum of what they read is another.
func restartFields[T any](read T, pace Pace) managed.Changes {
	checksum := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, read)))
	return managed.Changes{
		setTo(checksum, "spec", "template", "metadata", "annotations", "etcdspray/checksum"),
		setTo(minReadySeconds, "spec", "minReadySeconds"),
		setTo("RollingUpdate", "spec", "updateStrategy", "type"),
		setTo(max(1, pace), "spec", "updateStrategy", "rollingUpdate", "maxUnavailable"),
	}
}

func setTo[T any](value T, path ...string) managed.Change {
	return managed.Change{Field: managed.Field{Path: path, Value: yamltree.Of(value)}}
}

// withRestart has a manifest's DaemonSets restart for new variables, also where only a ConfigMap shows them.
func withRestart(objects []byte, variables map[string]string, pace Pace) ([]byte, error) {
	documents, err := yamltree.Documents(objects)
	if err != nil {
		return nil, err
	}
	for _, d := range documents {
		if yamltree.Text(yamltree.Child(d, "kind")) == "DaemonSet" {
			restartFields(variables, pace).ApplyTo(d)
		}
	}
	return yamltree.Encode(documents...)
}

func daemonSetPath(m kubeapi.Metadata) string {
	return "/apis/apps/v1/namespaces/" + m.Namespace + "/daemonsets/" + m.Name
}

// checkRollouts fails until the chosen DaemonSets have a ready pod of their newest template on each node whose kubelet reports.
func checkRollouts(ctx context.Context, api *kubeapi.Client, isChosen func(kubeapi.Metadata) bool) ([]kubeapi.Pod, error) {
	nodes, err := kubeapi.ListNodes(ctx, api)
	daemonSets, listErr := kubeapi.List[kubeapi.Workload](ctx, api, daemonSetsPath)
	if err = cmp.Or(err, listErr); err != nil {
		return nil, err
	}
	for _, d := range daemonSets {
		if !isChosen(d.Metadata) || d.Spec.UpdateStrategy.Type == "OnDelete" {
			continue
		}
		pods, err := allPodsOf(ctx, api, d)
		if err != nil {
			return nil, err
		}
		pods = slices.DeleteFunc(pods, func(pod kubeapi.Pod) bool { return pod.Spec.NodeName != "" && !nodes[pod.Spec.NodeName].Reports() })
		isBehind := func(pod kubeapi.Pod) bool { return isUnready(pod) || isTerminating(pod) }
		expected := d.Status.DesiredNumberScheduled - nodes.Silent()
		isCurrent := d.Status.ObservedGeneration >= d.Metadata.Generation && d.Status.UpdatedNumberScheduled >= expected
		available := min(len(pods), d.Status.NumberAvailable)
		if !isCurrent || available < expected || slices.ContainsFunc(pods, isBehind) || !haveOneRevision(pods) {
			return slices.DeleteFunc(pods, isTerminating), fmt.Errorf("the DaemonSet %s has not been rolled out", d.Metadata)
		}
	}
	return nil, nil
}

func haveOneRevision(pods []kubeapi.Pod) bool {
	const label = "controller-revision-hash"
	return !slices.ContainsFunc(pods, func(pod kubeapi.Pod) bool { return pod.Metadata.Labels[label] != pods[0].Metadata.Labels[label] })
}
