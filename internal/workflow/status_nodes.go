package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Node is one of the cluster's, for status.
type Node struct {
	Name string `json:"name"`
	// Host is empty for a node that the inventory does not list.
	Host         string `json:"host"`
	ControlPlane bool   `json:"control_plane"`
	Ready        bool   `json:"ready"`
	Cordoned     bool   `json:"cordoned"`
	Version      string `json:"version"`
	Runtime      string `json:"runtime"`
}

func (s *Status) addNodes(v *view) {
	if v.nodes == nil {
		return
	}
	hosts := map[string]string{}
	for _, name := range slices.Concat(v.source.Roles().ControlPlane, v.source.Roles().Workers) {
		hosts[v.source.NodeName(name)] = name
	}
	// Without a pod network no node is Ready, which is a problem of the network's, or none.
	hasNetwork := slices.ContainsFunc(slices.Collect(maps.Values(v.nodes.Nodes)), func(n kubeapi.Node) bool {
		return n.Status.Conditions.IsReady()
	})
	for _, name := range slices.Sorted(maps.Keys(v.nodes.Nodes)) {
		n := v.nodes.Nodes[name]
		s.Nodes = append(s.Nodes, Node{
			Name: name, Host: hosts[name], ControlPlane: n.IsControlPlane(),
			Ready: n.Status.Conditions.IsReady(), Cordoned: n.Spec.Unschedulable,
			Version: strings.TrimPrefix(n.Status.NodeInfo.KubeletVersion, "v"), Runtime: n.Status.NodeInfo.ContainerRuntimeVersion,
		})
		switch {
		case v.controlPlane.IsForeign():
		case hosts[name] == "":
			s.Advice = append(s.Advice,
				"the inventory does not list the node "+name+"; add it, or run: etcdspray node remove "+name+" --yes")
		case !n.Status.Conditions.IsReady() && (hasNetwork || !n.Reports()):
			s.add("node-not-ready", "see `journalctl -u kubelet` on "+hosts[name],
				"the node %s is not Ready: %s", name, n.Status.Conditions.Of("Ready").Message)
		}
	}
}

func (s *Status) addAbsentNodes(v *view, workers []*host.Host) {
	fix := "etcdspray apply"
	if v.controlPlane.IsForeign() {
		fix = "add it with the tool that built the control plane, or take it out of the inventory"
	}
	for _, name := range v.controlPlane.Absent() {
		s.add("node-absent", fix, "%s is in kube_control_plane, and has no API server", name)
	}
	for _, h := range workers {
		s.add("node-absent", fix, "%s is in kube_node, and has not joined the cluster", h.Name)
	}
	for _, unseen := range v.unseen {
		s.add("nodes-unknown", "repair the API servers first", "%s", unseen)
	}
}

// addDifferences plans as apply would, and keeps only what differs. What no command would change is no problem.
func (s *Status) addDifferences(r *round) {
	if err := cmp.Or(compareSettings(r), compareAddons(r)); err != nil {
		s.add("settings-differ", "etcdspray plan", "%v", err)
	}
	s.Differences = r.group(r.differences())
	for _, d := range s.Differences {
		switch d.why {
		case spec.WhyUpgrade:
			s.add("version-differs", d.Fix, "%s", d)
		case "":
			s.add("settings-differ", d.Fix, "%s", d)
		}
	}
	k := r.want.Kubernetes
	first := k.ControlPlane[0].Name
	if k.LoadBalancer == "" && k.LocalLoadBalancer == nil && len(k.ControlPlane) > 1 && !r.controlPlane.IsInherited() &&
		!r.source.IsSet(first, "loadbalancer_apiserver_localhost") {
		s.Advice = append(s.Advice, "the nodes lose the API when one control plane is down; "+
			"set loadbalancer_apiserver_localhost: true, and run: etcdspray apply")
	}
}
