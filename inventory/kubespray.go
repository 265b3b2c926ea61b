package inventory

import (
	"slices"

	"github.com/etcdspray/etcdspray/inventory/internal/source"
)

// Kubespray returns the inventory as Kubespray's playbooks see it after their
// group_by tasks: hosts of a legacy group such as kube-master are also in its
// successor, and k8s_cluster holds every Kubernetes node. Check its Err.
func (inv *Inventory) Kubespray() *Inventory { return inv.kubespray() }

// Err is nil for what Load returns. The Kubespray view may need group_vars that
// Ansible alone would not read; if one is broken or cannot be decrypted, this is
// the error, and the view's Resolver answers with it too.
func (inv *Inventory) Err() error { return inv.err }

func (inv *Inventory) deriveKubespray() *Inventory {
	view := *inv
	view.graph, view.varsFiles = inv.clone(), slices.Clone(inv.varsFiles)
	view.kubespray = func() *Inventory { return &view }

	for _, rename := range []struct{ legacy, current string }{
		{"kube-master", "kube_control_plane"},
		{"kube-node", "kube_node"},
		{"k8s-cluster", "k8s_cluster"},
		{"calico-rr", "calico_rr"},
		{"no-floating", "no_floating"},
	} {
		view.groupBy(rename.current, inv.Group(rename.legacy))
	}
	nodes := view.memberSet("kube_control_plane", "kube_node", "calico_rr")
	view.groupBy("k8s_cluster", slices.DeleteFunc(inv.Hosts(), func(host string) bool { return !nodes[host] }))

	if err := view.finish(); err != nil {
		view.err = err
	}
	return &view
}

// groupBy does what Ansible's group_by does. A group that it creates is a child
// of all and a parent of nothing, which decides the group's precedence.
func (g *graph) groupBy(name string, hosts []string) {
	if len(hosts) == 0 {
		return
	}
	g.addChild(source.All, name, Position{})
	members := g.memberSet(name)
	for _, host := range hosts {
		if !members[host] {
			g.addMember(name, host)
		}
	}
}

func (g *graph) memberSet(groups ...string) map[string]bool {
	set := map[string]bool{}
	for _, name := range groups {
		if g.hasGroup(name) {
			for _, host := range g.hostsBelow(name) {
				set[host] = true
			}
		}
	}
	return set
}
