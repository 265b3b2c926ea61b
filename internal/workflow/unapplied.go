package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// unappliedSettings names each variable of Kubernetes that the inventory sets, and that the running cluster does not have.
func (s *Session) unappliedSettings(v *view) []string {
	type setting struct{ variables, what string }
	var order []setting
	hosts := map[setting][]string{}
	for _, d := range s.differences(v) {
		set := slices.DeleteFunc(d.Variables, func(name string) bool { return len(s.Source.Inventory().DefinitionsOf(d.Host, name)) == 0 })
		key := setting{strings.Join(set, " or "), d.What}
		if len(set) > 0 && hosts[key] == nil {
			order = append(order, key)
		}
		hosts[key] = append(hosts[key], d.Host)
	}
	messages := make([]string, len(order))
	for i, key := range order {
		messages[i] = fmt.Sprintf("%s is not applied, since etcdspray does not change Kubernetes' settings on a running node; "+
			"what differs on %s is %s", key.variables, strings.Join(slices.Compact(hosts[key]), ", "), key.what)
	}
	return messages
}

func (s *Session) differences(v *view) []spec.Difference {
	all := v.controlPlane.Differences(v.want, s.hosts)
	for _, h := range s.hosts {
		if controlplane.IsNode(v.want, h) {
			all = append(all, node.Differences(h, v.want.Hosts[h.Name])...)
		}
	}
	return all
}
