package addons

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// lacksNetwork holds until ours has come up, and again if its DaemonSet has been deleted. The user's manifests need not have one.
func (s *State) lacksNetwork(n *spec.Network) bool {
	return !s.network.finished || n.Plugin != spec.CustomCNI && len(ours(s.daemonSets)) == 0
}

// foreignNetwork says what shows that somebody else has installed one, or is "".
func (s *State) foreignNetwork() string {
	for _, d := range s.daemonSets {
		for _, volume := range d.Spec.Template.Spec.Volumes {
			if strings.HasPrefix(volume.HostPath.Path, "/etc/cni") && !d.Metadata.IsOurs() && !s.hasOwnDaemonSet() {
				return "the DaemonSet " + d.Metadata.String()
			}
		}
	}
	if name := s.readyNode(); name != "" && s.network.variables == nil {
		return "what /etc/cni/net.d holds on " + name
	}
	return ""
}

// hasOwnDaemonSet tells a plugin beside ours, such as Multus, from one in its place.
func (s *State) hasOwnDaemonSet() bool { return s.network.finished && len(ours(s.daemonSets)) > 0 }

func networkImages(n *spec.Node) []spec.Image { return n.NetworkImages }

func (p *planner) planNetwork() error {
	n := p.want.Kubernetes.Network
	if n == nil || !p.Network {
		return nil
	}
	installed := p.network.variables["kube_network_plugin"]
	switch foreign := p.foreignNetwork(); {
	case foreign != "":
		p.change.HasNetwork = true
		names := slices.DeleteFunc(record{}.changed(n.Variables), func(name string) bool {
			return name == "kube_network_plugin" && strings.Contains(foreign, n.Plugin)
		})
		p.differs("etcdspray does not touch a pod network that it has not installed", foreign, names...)
	case len(ours(p.daemonSets)) > 0 && installed != "" && installed != n.Plugin:
		p.refuse("the pod network, which is "+installed, "kube_network_plugin")
	case p.lacksNetwork(n):
		return p.planInstallNetwork(n)
	case len(p.network.changed(n.Variables)) > 0:
		return p.planChangeNetwork(n)
	default:
		if len(p.NewNodes) > 0 && p.takeFromBundle("the pod network", p.NewNodes, networkImages) {
			p.installs = append(p.installs, p.awaitNetworkTask(false))
		}
	}
	return nil
}

// fixedNetworkVariables decide how the nodes pass packets on, which all must agree on at every moment, or shape a pool when it is made.
var fixedNetworkVariables = []string{
	"flannel_backend_type", "flannel_vxlan_vni", "flannel_vxlan_port",
	"calico_network_backend", "calico_vxlan_mode", "calico_vxlan_mode_ipv6", "calico_ipip_mode",
	"calico_pool_blocksize", "calico_pool_blocksize_ipv6", "nat_outgoing", "nat_outgoing_ipv6",
}

func (p *planner) planChangeNetwork(n *spec.Network) error {
	changed := p.network.changed(n.Variables)
	for _, name := range changed {
		if has := p.network.variables[name]; slices.Contains(fixedNetworkVariables, name) {
			p.refuse("what "+n.Plugin+" runs with, which is "+has, name)
			p.change.Warnf("%s is left as it is, since it cannot change %s from %s", n.Plugin, name, has)
			return nil
		}
	}
	p.differs("", n.Plugin, changed...)
	return p.planInstallNetwork(n)
}

func (p *planner) planInstallNetwork(n *spec.Network) error {
	if n.Plugin != spec.CustomCNI {
		if err := p.Store.Check(n.Manifest); err != nil && p.Store.Bundle == nil {
			return err
		} else if err != nil {
			p.change.Warnf("the pod network is left out: %v", err)
			return nil
		}
	}
	if !p.mayInstall("the pod network") || !p.takeFromBundle("the pod network", p.Nodes, networkImages) {
		return nil
	}
	i := &installation{api: p.API, name: networkRecord, variables: n.Variables}
	task := p.API.Host.Task("network.install", "install "+n.Plugin, i.apply)
	task.Diff = p.network.diff(networkRecord, n.Variables)
	isUpdate := len(ours(p.daemonSets)) > 0
	task.Prepare = func(ctx context.Context) (err error) {
		if i.objects, err = networkObjects(ctx, p.want.Kubernetes, p.Store); err == nil && isUpdate && n.Plugin != spec.CustomCNI {
			i.objects, err = withRestart(i.objects, n.Variables, p.Pace)
		}
		return err
	}
	if n.Plugin != spec.CustomCNI {
		i.replaced = ours(p.daemonSets)
	}
	wait := p.awaitNetworkTask(true)
	isUp := wait.Verify
	wait.Verify = tasks.Sequence(isUp, finish(p.API, networkRecord))
	if p.network.finished && (isUpdate || n.Plugin == spec.CustomCNI) {
		task.Name, task.Disruptive = "update "+n.Plugin, true
		task.Do, task.Verify, task.Undo = tasks.Sequence(i.save, i.apply), wait.Verify, i.undo(isUp)
		p.updates = append(p.updates, task)
	} else {
		p.installs = append(p.installs, task, wait)
	}
	p.change.HasNetwork = true
	return nil
}

// awaitNetworkTask waits for the new nodes, or for all whose kubelet reports.
func (p *planner) awaitNetworkTask(all bool) tasks.Task {
	names := p.newNodeNames()
	isAwaited := func(n kubeapi.Node) bool {
		return slices.Contains(names, n.Metadata.Name) || all && n.Status.Conditions.Of("Ready").Status != "Unknown"
	}
	task := p.API.Host.Task("network.wait", "wait until the nodes are Ready")
	task.Verify = await(p.API, func(ctx context.Context) ([]kubeapi.Pod, error) {
		pods, err := checkNetwork(ctx, p.API, isAwaited)
		if err == nil && all {
			return checkRollouts(ctx, p.API, kubeapi.Metadata.IsOurs)
		}
		return pods, err
	})
	return task
}

func checkNetwork(ctx context.Context, api *kubeapi.Client, isAwaited func(kubeapi.Node) bool) ([]kubeapi.Pod, error) {
	nodes, err := kubeapi.List[kubeapi.Node](ctx, api, kubeapi.NodesPath)
	if err != nil {
		return nil, err
	}
	nodes = slices.DeleteFunc(nodes, func(n kubeapi.Node) bool { return !isAwaited(n) })
	pods, err := networkPods(ctx, api)
	pods = slices.DeleteFunc(pods, func(pod kubeapi.Pod) bool {
		return !slices.ContainsFunc(nodes, func(n kubeapi.Node) bool { return n.Metadata.Name == pod.Spec.NodeName })
	})
	for _, n := range nodes {
		if !n.Status.Conditions.IsReady() {
			return pods, fmt.Errorf("the node %s is not Ready: %s", n.Metadata.Name, n.Status.Conditions.Of("Ready").Message)
		}
	}
	if err == nil && slices.ContainsFunc(pods, isUnready) {
		err = errors.New("the pod network is not up")
	}
	return pods, err
}

// networkPods are those of our DaemonSets, and kube-proxy's, which they depend on.
func networkPods(ctx context.Context, api *kubeapi.Client) ([]kubeapi.Pod, error) {
	daemonSets, err := kubeapi.List[kubeapi.Workload](ctx, api, daemonSetsPath)
	var all []kubeapi.Pod
	for _, d := range daemonSets {
		if !d.Metadata.IsOurs() && d.Metadata.String() != "kube-system/kube-proxy" {
			continue
		}
		pods, listErr := podsOf(ctx, api, d)
		all = append(all, pods...)
		err = cmp.Or(err, listErr)
		if d.Status.ObservedGeneration < d.Metadata.Generation || len(pods) < d.Status.DesiredNumberScheduled {
			err = cmp.Or(err, fmt.Errorf("the DaemonSet %s lacks pods; see `kubectl describe` for it", d.Metadata))
		}
	}
	return all, err
}
