package workflow

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/etcdspray/etcdspray/internal/atomicfile"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/loadbalancer"
)

// fitBundle lets a bundle without the load balancer's image create the cluster that it has been made for.
func fitBundle(r *round) error {
	if !r.lacksKubernetes() || !r.ControlPlane || r.want.Kubernetes.LocalLoadBalancer == nil || r.Store.Bundle == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(r.want.Hosts)) {
		n := r.want.Hosts[name].Node
		if n == nil || n.LoadBalancerImage == (spec.Image{}) {
			continue
		}
		if err := r.Store.CheckImages(n.LoadBalancerImage); err != nil {
			r.Warnf("the local load balancer is left out, so the nodes will depend on the first control plane: %v", err)
			r.want = new(*r.want)
			r.want.Kubernetes = new(*r.want.Kubernetes)
			r.want.Kubernetes.LocalLoadBalancer, r.balancers = nil, nil
			break
		}
	}
	return nil
}

// api is a server that is ready by the time that the new nodes have joined, or nil.
func (r *round) api() *kubeapi.Client {
	api := r.controlPlane.API()
	if (api == nil || !api.Host.InScope) && len(r.newNodes) > 0 && r.want.Kubernetes.IsControlPlane(r.newNodes[0].Name) {
		return controlplane.PlannedAPI(r.want, r.newNodes[0])
	}
	return api
}

func compareLoadBalancers(r *round) (err error) {
	if r.balancers == nil || !r.controlPlane.Exists() && len(r.newNodes) == 0 {
		return nil
	}
	r.balancerChange, err = loadbalancer.Plan(r.want, r.balancers, loadbalancer.Request{
		Store: r.Store, API: r.api(), NewNodes: r.newNodes, ControlPlanes: r.ControlPlane, Workers: r.Nodes,
		From: r.fromEndpoint, To: r.toEndpoint,
	})
	addsControlPlane := r.controlPlane.Exists() && len(r.newNodes) > 0 && r.want.Kubernetes.IsControlPlane(r.newNodes[0].Name)
	skipsWorkers := !r.Nodes && len(r.Source.Roles().Workers) > 0 || len(r.workersInScope()) < len(r.Source.Roles().Workers)
	if addsControlPlane && skipsWorkers && r.want.Kubernetes.LocalLoadBalancer != nil {
		r.Warnf("the workers that this run leaves out do not learn of the new control plane; apply again without --limit and --tags")
	}
	return err
}

func compareAddons(r *round) (err error) {
	observed := r.addons
	switch {
	case !r.wantsAddons(r.Parts) || r.isTargeted():
		return nil
	case r.controlPlane.IsForeign():
		r.Notef("another tool built this control plane, so its pod network, DNS, labels and taints are left to that tool")
		return nil
	case r.lacksKubernetes() && len(r.newNodes) > 0 && r.etcd.Exists():
		// etcd may have a cluster in it, as after a restore, and only an API server can tell what that holds.
		r.addonChange.Then = "the pod network and DNS are installed where the cluster lacks them"
		return nil
	case r.lacksKubernetes() && len(r.newNodes) > 0:
		observed = &addons.State{}
	case observed == nil:
		return nil
	}
	nodes := slices.Concat(r.joinedNodes(), r.newNodes)
	r.addonChange, err = addons.Plan(r.want, observed, addons.Request{
		Parts: r.Addons, Store: r.Store, API: r.api(), Nodes: nodes, NewNodes: r.newNodes, InScope: r.inScope, Pace: r.pace(),
	})
	return err
}

// fetchImages comes before etcd's tasks, as prepareNodes does.
func fetchImages(r *round) error {
	if r.Then == "" {
		r.Plan.Append(r.balancerChange.Images, r.addonChange.Images)
	}
	return nil
}

func runLoadBalancers(r *round) error {
	r.Plan.Append(r.balancerChange.Plan)
	r.Merge(tasks.Remarks{Warnings: r.balancerChange.Warnings})
	return nil
}

func installAddons(r *round) error {
	r.Add(r.addonChange.Result)
	if r.addonsErr != nil {
		r.Faults = append(r.Faults, r.addonsErr.Error())
	}
	if len(r.newNodes) == 0 {
		return nil
	}
	r.advice = []string{"the Kubernetes API is serving; `etcdspray kubeconfig` prints the login"}
	if advice := r.want.Kubernetes.NetworkAdvice; advice != "" && !r.controlPlane.Exists() {
		r.Notef("%s", advice)
		r.advice = append(r.advice, advice)
	}
	return nil
}

// returnWhenAPIIsUp asks for another round if this one may bring back the API that the stages before it have lacked.
func returnWhenAPIIsUp(r *round) error {
	k := r.want.Kubernetes
	if k == nil || !r.controlPlane.Exists() || r.controlPlane.API() != nil || r.isTargeted() {
		return nil
	}
	needsAPI := (r.wantsAddons(r.Parts) || r.ControlPlane || r.Nodes) && !r.controlPlane.IsForeign() || r.Client && k.LocalKubeconfig != ""
	if needsAPI && len(r.Plan) > 0 {
		r.Then = cmp.Or(r.Then, "what else there is to do shows once an API server is ready")
	}
	return nil
}

// copyKubeconfig keeps the file of kubeconfig_localhost.
func copyKubeconfig(r *round) error {
	k := r.want.Kubernetes
	if k == nil || k.LocalKubeconfig == "" || !r.Client || r.isTargeted() || r.api() == nil {
		return nil
	}
	addsControlPlane := len(r.newNodes) > 0 && k.IsControlPlane(r.newNodes[0].Name)
	if !addsControlPlane && r.controlPlane.WithAccessEndpoints(r.want).IsCopy(r.localKubeconfig) {
		return nil
	}
	r.Plan.Add(r.api().Host.Task("kubeconfig.copy", "copy the kubeconfig to "+k.LocalKubeconfig, func(ctx context.Context) error {
		content, err := r.Kubeconfig(ctx)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(k.LocalKubeconfig), 0o750)
		}
		if err != nil {
			return err
		}
		return atomicfile.WriteBytes(k.LocalKubeconfig, 0o600, content)
	}))
	return nil
}
