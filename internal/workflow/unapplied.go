package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// describe names each variable of Kubernetes that the inventory sets, and that the cluster does not get.
func (s *Session) describe(differences []spec.Difference) []string {
	type setting struct{ variables, why, what string }
	var order []setting
	hosts := map[setting][]string{}
	for _, d := range differences {
		set := slices.DeleteFunc(spec.Unique(d.Variables), func(name string) bool {
			return len(s.Source.Inventory().DefinitionsOf(d.Host, name)) == 0
		})
		key := setting{strings.Join(set, " or "), cmp.Or(d.Why, "etcdspray does not change Kubernetes' settings on a running node"), d.What}
		if len(set) > 0 && hosts[key] == nil {
			order = append(order, key)
		}
		hosts[key] = append(hosts[key], d.Host)
	}
	messages := make([]string, len(order))
	for i, key := range order {
		messages[i] = fmt.Sprintf("%s is not applied, since %s; what differs on %s is %s",
			key.variables, key.why, strings.Join(slices.Compact(hosts[key]), ", "), key.what)
	}
	return messages
}

func (r *round) differences() []spec.Difference {
	all := slices.Clone(r.addonChange.Differences)
	if r.want.Kubernetes == nil || !r.ControlPlane && !r.Nodes || r.isTargeted() {
		return all
	}
	all = slices.Concat(all, r.want.Kubernetes.Kept, r.controlPlane.Differences(r.want, r.hosts))
	for _, h := range r.hosts {
		isNode := controlplane.IsNode(r.want, h)
		if isNode {
			all = append(all, node.Differences(h, r.want.Hosts[h.Name])...)
		}
		if isNode && !r.controlPlane.IsForeign() || slices.Contains(r.newNodes, h) {
			all = append(all, node.LeftToOthers(h, r.want.Hosts[h.Name])...)
		}
	}
	return all
}
