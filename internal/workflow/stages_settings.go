package workflow

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// settingsChange is what it takes to give a running Kubernetes the inventory's settings.
type settingsChange struct {
	controlPlane controlplane.Change
	nodes        node.Change
	kubeProxy    addons.KubeProxyChange
	differences  []spec.Difference
	// record comes before all changes, and forget after them.
	record, forget []tasks.Task
}

// joinedNodes are those of the inventory that this run may change.
func (r *round) joinedNodes() []*host.Host {
	return slices.DeleteFunc(slices.Clone(r.hosts), func(h *host.Host) bool { return !controlplane.IsNode(r.want, h) })
}

// compareSettings works out all of that change, whose parts the later stages put in their places.
// Of a cluster that another tool has built, only the differences are kept.
func compareSettings(r *round) error {
	if r.want.Kubernetes == nil || r.isTargeted() {
		return nil
	}
	for _, compare := range []stage{compareControlPlanes, compareNodes, compareKubeProxy} {
		if err := compare(r); err != nil {
			return err
		}
	}
	c := &r.settings
	results := []managed.Result{c.controlPlane.Result, c.nodes.Result, c.kubeProxy.Result}
	for _, result := range results {
		c.differences = append(c.differences, result.Differences...)
	}
	if r.controlPlane.IsForeign() {
		*c = settingsChange{differences: c.differences}
		return nil
	}
	c.record, c.forget = managed.PlanRecords(r.hosts, results...)
	// After a restore, what can be brought back comes first.
	if r.recovering || r.reportsOnly || r.adopts {
		return nil
	}
	return r.source.Refuse(r.differences())
}

func compareControlPlanes(r *round) (err error) {
	if r.ControlPlane {
		r.settings.controlPlane, err = controlplane.PlanSettings(r.want, r.controlPlane, controlplane.Request{
			IsSet: r.source.IsSet, Store: r.Store, NewNodes: r.newNodes, Upgrade: r.upgrade, AllowDowntime: r.AllowDowntime, Stamp: r.stamp,
		})
	}
	return err
}

func compareNodes(r *round) (err error) {
	observed, request := r.nodes, node.Request{
		IsSet: r.source.IsSet, Store: r.Store, API: r.controlPlane.API(), NewNodes: r.newNodes,
		Adopting: r.controlPlane.IsForeign() || r.adopts,
		Upgrade:  r.upgrade, OldestAPIServer: r.settings.controlPlane.Oldest, NeedKubeadm: r.settings.controlPlane.NeedKubeadm,
	}
	if observed == nil {
		observed = &node.State{}
	} else if r.ControlPlane || r.Nodes {
		// As in Kubespray, the tag node also covers a control plane's kubelet.
		request.Hosts = slices.DeleteFunc(r.joinedNodes(), func(h *host.Host) bool {
			return !r.Nodes && !r.want.Kubernetes.IsControlPlane(h.Name)
		})
	}
	r.settings.nodes, err = node.Plan(r.want, observed, request)
	return err
}

func (r *round) kubeProxyRequest() addons.KubeProxyRequest {
	return addons.KubeProxyRequest{IsSet: r.source.IsSet, Store: r.Store, API: r.controlPlane.API(), Nodes: r.joinedNodes(), Pace: r.pace()}
}

func compareKubeProxy(r *round) (err error) {
	k, request := r.want.Kubernetes, r.kubeProxyRequest()
	if !r.ControlPlane {
		return nil
	}
	request.ControlPlanes = slices.DeleteFunc(slices.Concat(request.Nodes, r.newNodes), func(h *host.Host) bool {
		return !k.IsControlPlane(h.Name)
	})
	if r.upgrade && r.settings.controlPlane.Oldest == k.Version {
		request.Version = k.Version
	}
	if local := k.LocalLoadBalancer; local != nil && r.kubeProxy != nil && !r.upgrade && r.kubeProxy.BypassesPort(local.Port) {
		if r.reachesAllNodes() {
			request.Endpoint = local.Endpoint()
		} else {
			r.Warnf("kube-proxy depends on %s until one run gives every node its local load balancer", r.kubeProxy.Endpoint())
		}
	}
	r.settings.kubeProxy, err = addons.PlanKubeProxy(r.want, r.kubeProxy, request)
	return err
}

// reachesAllNodes passes over those that are down.
func (r *round) reachesAllNodes() bool {
	if r.nodes == nil || !r.Nodes {
		return false
	}
	reached := map[string]bool{}
	for _, h := range r.joinedNodes() {
		reached[r.source.NodeName(h.Name)] = true
	}
	for name, n := range r.nodes.Nodes {
		if n.Reports() && !reached[name] {
			return false
		}
	}
	return true
}

func (r *round) pace() addons.Pace {
	var nodes kubeapi.Nodes
	if r.nodes != nil {
		nodes = r.nodes.Nodes
	}
	return addons.Pace(r.want.Kubernetes.Serial.Size(0, len(nodes)) + nodes.Silent())
}

func fetchForSettings(r *round) error {
	r.Plan.Append(r.settings.nodes.Fetch, r.settings.controlPlane.Images, r.settings.kubeProxy.Images)
	return nil
}

func changeControlPlanes(r *round) error {
	r.Plan.Add(r.settings.record...)
	r.Add(r.settings.controlPlane.Result.Result)
	if r.settings.controlPlane.Then != "" {
		return errRoundEnds
	}
	return nil
}

// changeNodes keeps etcd's quorum where a member runs in a container that the change may stop.
func changeNodes(r *round) error {
	change := r.settings.nodes
	// Docker may stop with containerd.
	stopsMember := map[spec.Type][]string{spec.TypeKubeadm: change.StopsStaticPods, spec.TypeDocker: change.StopsContainerd}[r.want.Type]
	for _, step := range change.Plan {
		step.Tasks = slices.Clone(step.Tasks)
		for i, t := range step.Tasks {
			if !node.IsRestart(t) || !slices.Contains(stopsMember, t.Host) {
				continue
			}
			// An only control plane has no API while it is upgraded, so its member's pause costs nothing more.
			isAlone := r.upgrade && r.want.Type == spec.TypeKubeadm && len(r.want.Kubernetes.ControlPlane) == 1
			before, after, err := r.etcd.Protect(r.want, t.Host, r.AllowDowntime || isAlone)
			if err != nil {
				return err
			}
			step.Tasks[i].Guard, step.Tasks[i].Verify = before, tasks.Sequence(t.Verify, after)
		}
		r.Plan = append(r.Plan, step)
	}
	r.Merge(change.Remarks)
	// etcd may have a cluster in it, as after a restore, and only an API server can tell what that holds.
	if r.lacksKubernetes() && r.etcd.Exists() && len(r.newNodes) > 0 {
		r.Then = "what the cluster in etcd has is compared with the inventory"
	}
	return nil
}

func scheduleRenewals(r *round) error {
	r.Plan.Append(r.settings.controlPlane.Timers)
	return nil
}

func changeKubeProxy(r *round) error {
	r.Add(r.settings.kubeProxy.Result.Result)
	return nil
}

// forgetSettings waits for an API server, through which the cluster's own configuration loses them too.
func forgetSettings(r *round) error {
	if r.controlPlane.API() != nil || !r.controlPlane.Exists() {
		r.Plan.Add(r.settings.forget...)
	}
	return nil
}
