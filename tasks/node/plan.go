package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Request is what the rest of the run means for the nodes.
type Request struct {
	IsSet managed.IsSet
	Store *artifact.Store
	// API is a server that is ready. It is needed only for Hosts.
	API *kubeapi.Client
	// Hosts are the nodes that may change. NewNodes join after the plan has run.
	Hosts, NewNodes []*host.Host
	// Upgrade also replaces programs, as far as OldestAPIServer lets it.
	Upgrade         bool
	OldestAPIServer spec.Version
	// Adopting compares containerd also where somebody else has configured it.
	Adopting bool
	// NeedKubeadm lists the hosts that get the new kubeadm even if their own programs stay.
	NeedKubeadm []*host.Host
}

// Change has two plans: Fetch comes before anything restarts.
type Change struct {
	Fetch tasks.Plan
	managed.Result
	// StopsStaticPods and StopsContainerd list the hosts on which the task for which IsRestart holds may do that.
	StopsStaticPods, StopsContainerd []string
}

// IsRestart reports whether a task of the plan is the one that restarts its node's kubelet.
func IsRestart(t tasks.Task) bool {
	return t.ID == "node.upgrade" || strings.HasPrefix(t.ID, "node.restart-")
}

// Plan gives the kubelets and containerd the inventory's settings: the control planes one by one, and then the workers in batches.
func Plan(want *spec.Cluster, observed *State, request Request) (Change, error) {
	p := &planner{want: want, State: observed, Request: request}
	var errs []error
	for _, h := range slices.Concat(request.Hosts, request.NewNodes) {
		if err := p.planNode(h); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", h.Name, err))
		}
	}
	p.change.Fetch.Add(p.fetches...)
	p.change.Plan.Add(p.quiet...)
	for _, batch := range p.batches() {
		p.planBatch(batch)
	}
	p.change.Plan.Add(p.cleanups...)
	return p.change, errors.Join(errs...)
}

type planner struct {
	want *spec.Cluster
	*State
	Request
	change  Change
	updates []*update
	// quiet holds the tasks that restart nothing.
	fetches, quiet, cleanups []tasks.Task
	hasSharedConfig          bool
}

func (p *planner) differs(differences ...spec.Difference) {
	p.change.Differences = append(p.change.Differences, differences...)
}

func (p *planner) planNode(h *host.Host) error {
	want := p.want.Hosts[h.Name]
	u := &update{Host: h, want: want, api: p.API, hasOtherAPIServers: len(p.want.Kubernetes.ControlPlane) > 1}
	isNew := slices.Contains(p.NewNodes, h)
	if !isNew {
		if u.object = p.Nodes[cmp.Or(h.NodeName(), want.Node.Name)]; u.object.Metadata.Name == "" {
			return nil
		}
	}
	choose := func(program string, all []managed.Field) []managed.Field {
		return p.change.Select(p.IsSet, h, program, all)
	}
	files, contents := fileFields(want)
	files = choose("node files", files)
	kubelet, flags := choose("kubelet", kubeletFields(want)), choose("kubelet flags", flagFields(want.Node.Kubelet.Flags))
	if !p.Adopting {
		p.differs(leftToOthers(h, want)...)
	}
	if isNew {
		return p.planNewContainerd(u)
	}
	if name := u.object.Metadata.Name; name != want.Node.Name {
		p.differs(spec.Difference{
			Host: h.Name, Variables: []string{"kube_override_hostname"},
			What: "the node's name, which is " + name, Remedy: spec.RemedyRejoin,
		})
	}
	p.planFiles(h, files, contents)
	if p.want.Kubernetes.IsControlPlane(h.Name) {
		p.planSharedConfig(kubelet)
	}
	p.compareVersions(u)
	if err := errors.Join(p.compareKubelet(u, kubelet, flags), p.compareRuntime(u), p.planFetch(u)); err != nil {
		return err
	}
	u.restartsContainerd = u.restartsContainerd || h.Exists(host.ContainerdRestartMarker)
	if len(u.files)+len(u.programs) > 0 || u.isPending() {
		p.updates = append(p.updates, u)
	} else if isCordonedByUs(u.object) {
		// A run was cut short, and the next drain may need this node for its pods.
		p.quiet = append(p.quiet, uncordonTask(p.API, h.Name, u.object))
	}
	return nil
}

func (p *planner) compareRuntime(u *update) error {
	if n := u.want.Node; !ManagesContainerd(u.Host, n) && (!p.Adopting || !n.UsesContainerd()) {
		return nil
	}
	fields, err := containerdFields(u.want)
	if err != nil {
		return err
	}
	p.compareUnit(u, p.change.Select(p.IsSet, u.Host, "containerd unit", unitFields(u.want.Node.Containerd)))
	return p.compareContainerd(u, p.change.Select(p.IsSet, u.Host, "containerd", fields))
}

// planNewContainerd asks for another look at a host that joins with a containerd which is there already, and has other settings.
func (p *planner) planNewContainerd(u *update) error {
	fetches, differences := p.fetches, p.change.Differences
	err := p.compareRuntime(u)
	p.fetches, p.change.Differences = fetches, differences
	if u.restartsContainerd && hasUnit(u.Host, "containerd") {
		p.change.Then = "containerd gets the inventory's settings on the new nodes that have it already"
	}
	return err
}

// batches has the control planes and the hosts of etcd's members one by one. Those that an earlier run left unfinished go first.
func (p *planner) batches() [][]*update {
	pending := slices.DeleteFunc(slices.Clone(p.updates), func(u *update) bool { return !u.isPending() })
	k := p.want.Kubernetes
	var controlPlanes, others [][]*update
	var workers []*update
	for _, u := range append(pending, slices.DeleteFunc(p.updates, (*update).isPending)...) {
		switch {
		case k.IsControlPlane(u.Name):
			controlPlanes = append(controlPlanes, []*update{u})
		case p.want.Main().Member(u.Name) != nil:
			others = append(others, []*update{u})
		default:
			workers = append(workers, u)
		}
	}
	for n := 0; len(workers) > 0; n++ {
		size := min(len(workers), k.Serial.Size(n, len(k.Workers)))
		others, workers = append(others, workers[:size]), workers[size:]
	}
	return append(controlPlanes, others...)
}

func (p *planner) planBatch(batch []*update) {
	var drains, restarts, uncordons []tasks.Task
	for _, u := range batch {
		d, isOthers := u.want.Node.Drain, u.object.Spec.Unschedulable && !isCordonedByUs(u.object)
		switch {
		case !u.drains():
		case isOthers && !d.Always:
			p.change.Notef("%s has been cordoned by somebody else, so it is not drained, and stays cordoned", u.Name)
		default:
			drains = append(drains, drain{p.API, u.object, d}.task(u.Name, d.MustSucceed))
		}
		if u.drains() && !isOthers || isCordonedByUs(u.object) {
			uncordons = append(uncordons, uncordonTask(p.API, u.Name, u.object))
		}
		restarts = append(restarts, u.task())
		if u.mayRestartStaticPods() {
			p.change.StopsStaticPods = append(p.change.StopsStaticPods, u.Name)
		}
		if u.restartsContainerd {
			p.change.StopsContainerd = append(p.change.StopsContainerd, u.Name)
		}
	}
	p.change.Plan.AddOutage(drains...)
	p.change.Plan.AddOutage(restarts...)
	p.change.Plan.Add(uncordons...)
}
