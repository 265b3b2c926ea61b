package workflow

import (
	"cmp"
	"fmt"
	"net"
	"slices"

	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/etcd"
	"github.com/etcdspray/etcdspray/tasks/node"
)

func checkLeavers(r *round) error {
	for _, l := range r.leavers {
		switch h := r.host(l.host); {
		case h != nil && !h.InScope:
			return fmt.Errorf("--limit leaves out %s, which is to be removed; include it", l)
		case !h.Reachable() && l.node.Metadata.Name != "":
			r.Notef("%s is unreachable or not in the inventory, so it is not cleared; wipe it, or its kubelet registers the node anew", l)
		}
	}
	return nil
}

func compareEtcdWithoutLeavers(r *round) error {
	if r.Remove == "" {
		return nil
	}
	if err := compareEtcd(r); err != nil || r.Then == "" {
		return err
	}
	return fmt.Errorf("etcd must be repaired before it can lose %s; see `etcdspray status`", r.Remove)
}

// findEndpointToMove looks for a leaver by whose address kubeadm knows the cluster.
func findEndpointToMove(r *round) (err error) {
	address, _, _ := net.SplitHostPort(r.controlPlane.Endpoint())
	if slices.ContainsFunc(r.leavers, func(l leaver) bool { return slices.Contains(r.addressesOf(l), address) }) && address != "" {
		r.fromEndpoint = r.controlPlane.Endpoint()
		r.endpointPlan, r.toEndpoint, err = controlplane.PlanEndpoint(r.controlPlane)
	}
	if r.fromEndpoint != "" && r.want.Kubernetes.LocalLoadBalancer == nil && r.missesWorkers() {
		r.Warnf("a node that this run does not reach may still depend on %s; give its /etc/kubernetes/kubelet.conf the server %s",
			r.fromEndpoint, r.toEndpoint)
	}
	return err
}

func (r *round) missesWorkers() bool {
	return slices.ContainsFunc(r.Source.Roles().Workers, func(name string) bool { return !r.host(name).Usable() })
}

func moveEndpoint(r *round) error {
	if r.fromEndpoint != "" && r.kubeProxy != nil {
		request := r.kubeProxyRequest()
		if r.kubeProxy.Endpoint() == r.fromEndpoint {
			request.Endpoint = r.toEndpoint
		}
		change, err := addons.PlanKubeProxy(r.want, r.kubeProxy, request)
		if err != nil {
			return err
		}
		r.Plan.Append(change.Plan)
	}
	r.Plan.Append(r.endpointPlan)
	return nil
}

// taskHost is the leaver's, or for a node on no known host that of the API server through which it goes.
func (r *round) taskHost(l leaver) string { return cmp.Or(l.host, r.controlPlane.API().Host.Name) }

func drainLeavers(r *round) error {
	var drains []tasks.Task
	for _, l := range r.leavers {
		if l.node.Reports() {
			settings := r.source.Leaving(cmp.Or(l.host, r.want.Kubernetes.ControlPlane[0].Name)).Drain
			drains = append(drains, node.DrainTask(r.controlPlane.API(), r.taskHost(l), l.node, settings))
		}
	}
	r.Plan.AddBatches(r.want.Kubernetes.Serial.Size(0, len(r.nodes.Nodes)), drains...)
	return nil
}

func stopLeavingAPIServers(r *round) error {
	for _, l := range r.leavers {
		if h := r.host(l.host); h.Usable() {
			r.Plan.Add(controlplane.StopLeaving(h)...)
		}
	}
	return nil
}

func resetLeavers(r *round) error {
	var all []tasks.Task
	for _, l := range r.leavers {
		h := r.host(l.host)
		if !h.Usable() {
			continue
		}
		if l.member == "" {
			all = append(all, etcd.PlanRemoveClient(r.want, h, r.stamp)...)
		}
		all = append(all, controlplane.Leave(h, r.want.Hosts[h.Name].Paths, r.source.Leaving(h.Name).CRISocket, r.stamp)...)
	}
	r.Plan.AddOutage(all...)
	return nil
}

// deleteLeavers comes last, since it is by its node that a later run finds what is left of a removal.
func deleteLeavers(r *round) error {
	var deletes []tasks.Task
	for _, l := range r.leavers {
		if l.node.Metadata.Name != "" {
			deletes = append(deletes, node.DeleteTask(r.controlPlane.API(), r.taskHost(l), l.node))
		}
	}
	r.Plan.AddOutage(deletes...)
	return nil
}
