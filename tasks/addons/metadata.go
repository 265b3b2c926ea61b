package addons

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// nodePatch changes a node's labels and taints.
type nodePatch struct {
	Metadata struct {
		kubeapi.Version
		Labels map[string]string `json:"labels,omitempty"`
	} `json:"metadata"`
	Spec struct {
		// Taints replace the whole list, unless they are nil.
		Taints []kubeapi.Taint `json:"taints,omitzero"`
	} `json:"spec"`
}

// patchFor also spells the changes as kubectl takes them. What the inventory does not name stays.
func patchFor(n kubeapi.Node, wanted spec.NodeMetadata) (patch nodePatch, changes []string) {
	patch.Metadata.ResourceVersion = n.Metadata.ResourceVersion
	patch.Metadata.Labels = wanted.Labels
	for _, key := range slices.Sorted(maps.Keys(wanted.Labels)) {
		if value, has := n.Metadata.Labels[key]; !has || value != wanted.Labels[key] {
			changes = append(changes, "label "+key+"="+wanted.Labels[key])
		}
	}
	taints := append([]kubeapi.Taint{}, n.Spec.Taints...)
	for _, t := range wanted.Taints {
		isNamed := func(have kubeapi.Taint) bool { return t.Names(have.Key, have.Effect) }
		i := slices.IndexFunc(taints, isNamed)
		if t.Remove && i < 0 || !t.Remove && i >= 0 && taints[i].Value == t.Value {
			continue
		}
		if taints = slices.DeleteFunc(taints, isNamed); !t.Remove {
			taints = append(taints, kubeapi.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
		}
		patch.Spec.Taints = taints
		changes = append(changes, "taint "+t.String())
	}
	return patch, changes
}

func (p *planner) planMetadata() {
	nodes := map[string]kubeapi.Node{}
	for _, name := range p.newNodeNames() {
		nodes[name] = kubeapi.Node{}
	}
	for _, n := range p.nodes {
		nodes[n.Metadata.Name] = n
	}
	var patches []tasks.Action
	var diff strings.Builder
	var evicts bool
	for _, name := range slices.Sorted(maps.Keys(p.want.Kubernetes.Metadata)) {
		wanted := p.asked(p.want.Kubernetes.Metadata[name])
		n, isNode := nodes[wanted.NodeName]
		patch, changes := patchFor(n, wanted)
		if !isNode || !p.InScope(name) || changes == nil {
			continue
		}
		patches = append(patches, patchNode(p.API, wanted))
		fmt.Fprintf(&diff, "+%s: %s\n", wanted.NodeName, strings.Join(changes, ", "))
		evicts = evicts || n.Metadata.Name != "" && slices.ContainsFunc(patch.Spec.Taints, func(t kubeapi.Taint) bool {
			return t.Effect == "NoExecute"
		})
	}
	if patches != nil {
		task := p.API.Host.Task("nodes.metadata", "set the labels and taints of nodes", patches...)
		task.Diff, task.Disruptive = diff.String(), evicts
		p.installs = append(p.installs, task)
	}
}

func (p *planner) asked(wanted spec.NodeMetadata) spec.NodeMetadata {
	if !p.Labels {
		wanted.Labels = nil
	}
	if !p.Taints {
		wanted.Taints = nil
	}
	return wanted
}

// patchNode tries again if the node's controllers have changed it meanwhile.
func patchNode(api *kubeapi.Client, wanted spec.NodeMetadata) tasks.Action {
	path := kubeapi.NodesPath + "/" + wanted.NodeName
	return kubeapi.Retry(func(ctx context.Context) error {
		n, err := kubeapi.Get[kubeapi.Node](ctx, api, path)
		if err != nil {
			return err
		}
		patch, _ := patchFor(n, wanted)
		return kubeapi.Patch(ctx, api, path, patch)
	})
}
