package loadbalancer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// Request is what the rest of the run means for the load balancers.
type Request struct {
	Store *artifact.Store
	// API is a server that is ready by the time that the plan runs, or nil.
	API *kubeapi.Client
	// NewNodes join before the plan runs. Of the other nodes, ControlPlanes and Workers say which may change.
	NewNodes               []*host.Host
	ControlPlanes, Workers bool
	// From is the address of a control plane that leaves. Without load balancers, the nodes that depend on it are pointed at To.
	From, To string
}

// Change has two plans: Images comes before anything joins, and Plan after.
type Change struct {
	Images tasks.Plan
	tasks.Result
}

// batchShare keeps four fifths of the nodes on the API while the others restart their load balancer.
const batchShare = 5

// Plan gives every node a load balancer that lists the control planes, and points its kubeconfigs at it.
func Plan(want *spec.Cluster, observed *State, request Request) (Change, error) {
	p := &planner{want: want, Request: request}
	var errs []error
	for _, n := range observed.nodes {
		errs = append(errs, p.planNode(n))
	}
	p.change.Images.Add(p.images...)
	// A kubelet is pointed at its load balancer only once that has proved itself.
	for _, id := range []string{runID, pointID} {
		isOther := func(t tasks.Task) bool { return t.ID != id }
		p.change.Plan.Add(slices.DeleteFunc(slices.Clone(p.forNewNodes), isOther)...)
		p.change.Plan.AddBatches(max(1, len(observed.nodes)/batchShare), slices.DeleteFunc(slices.Clone(p.forOthers), isOther)...)
	}
	return p.change, errors.Join(errs...)
}

type planner struct {
	want *spec.Cluster
	Request
	change                         Change
	images, forNewNodes, forOthers []tasks.Task
}

func (p *planner) planNode(n *node) error {
	balancer, isNew := p.want.Kubernetes.LocalLoadBalancer, slices.Contains(p.NewNodes, n.Host)
	isAsked := p.Workers
	if p.want.Kubernetes.IsControlPlane(n.Name) {
		isAsked = p.ControlPlanes
	}
	if !isNew && (!n.HasJoined() || !n.InScope || !isAsked) {
		return nil
	}
	if balancer == nil {
		p.planMove(n)
		return nil
	}
	if runsBalancer(p.want, n.Name) && balancer.Unknown != nil {
		p.change.Warnf("the address of %s is not known, so a new local load balancer lacks it, and the others are left as they are; "+
			"apply again when it is back", strings.Join(balancer.Unknown, " and "))
	}
	all, err := p.tasksFor(n, isNew)
	switch {
	case all == nil && n.unanswered != nil:
		p.change.Faults = append(p.change.Faults, n.describeFault())
	case all == nil:
	case p.API == nil:
		p.change.Warnf("no API server is ready, so the local load balancers are left as they are; apply again once one is")
	case isNew:
		p.forNewNodes = append(p.forNewNodes, all...)
	default:
		p.forOthers = append(p.forOthers, all...)
	}
	return err
}

func (p *planner) planMove(n *node) {
	if files := n.kubeconfigsWhere(func(server string) bool { return server == p.From }); p.From != "" && len(files) > 0 {
		p.forOthers = append(p.forOthers, p.pointTask(n, p.To, files))
	}
}

func (p *planner) tasksFor(n *node, isNew bool) ([]tasks.Task, error) {
	balancer, wanted := p.want.Kubernetes.LocalLoadBalancer, p.want.Hosts[n.Name].Node
	var all []tasks.Task
	if n.isStale(p.want) {
		if err := n.check(p.want); err != nil {
			return nil, fmt.Errorf("%s: %w", n.Name, err)
		}
		if !bytes.Contains(n.Files[n.Paths.Manifest(balancer.PodName)], []byte(wanted.LoadBalancerImage.Name()+`"`)) {
			p.images = append(p.images, n.ImageTask("load-balancer.image", p.Store, host.CRI(wanted, n.Paths), wanted.LoadBalancerImage))
		}
		all = append(all, p.runTask(n))
	}
	files := n.bypassing(p.want)
	if isNew {
		files = kubeconfigs(n.Host)
	}
	if len(files) > 0 {
		all = append(all, p.pointTask(n, balancer.Endpoint(), files))
	}
	for i := range all {
		all[i].Disruptive = all[i].Disruptive && !isNew
	}
	return all, nil
}

func (n *node) check(want *spec.Cluster) error {
	balancer := want.Kubernetes.LocalLoadBalancer
	for _, f := range n.files(want) {
		if n.Exists(f.Path) && !templates.IsOurs(n.Files[f.Path]) && !isKubesprays(n.Files[f.Path]) {
			return fmt.Errorf("%s is not etcdspray's, and the local load balancer needs that name; "+
				"move it away, or set %s_config_dir or loadbalancer_apiserver_pod_name", f.Path, balancer.Type)
		}
	}
	if n.manifests() == nil && n.Listens(balancer.Port) {
		return fmt.Errorf("port %d, which the local load balancer needs, is taken; `ss -ltnp` there shows by what", balancer.Port)
	}
	return nil
}
