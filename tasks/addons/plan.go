package addons

import (
	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Parts are what --tags can choose from.
type Parts struct{ Network, DNS, Labels, Taints bool }

// Request is what the rest of the run means for the add-ons.
type Request struct {
	Parts
	Store *artifact.Store
	// API is a server that is ready by the time that the plan runs.
	API *kubeapi.Client
	// Nodes are the hosts that may get images. NewNodes are those of them that join before the plan runs.
	Nodes, NewNodes []*host.Host
	// InScope tells the hosts that may change, contacted or not.
	InScope func(host string) bool
	Pace    Pace
}

// Change has two plans: Images comes before anything joins, and Plan after.
type Change struct {
	Images tasks.Plan
	tasks.Result
	Differences []spec.Difference
	// HasNetwork tells that pods can run once the plan has, as far as is known.
	HasNetwork bool
}

// Plan installs what is missing, and updates what has changed. DNS waits for the network: its pods would all go to the first
// node that is Ready, where the kubelet would fail to start them and put them off for 10 to 15 seconds.
func Plan(want *spec.Cluster, observed *State, request Request) (Change, error) {
	p := &planner{want: want, State: observed, Request: request, images: map[*host.Host][]spec.Image{}}
	p.change.HasNetwork = observed.network.finished || observed.readyNode() != ""
	p.planMetadata()
	if err := p.planNetwork(); err != nil {
		return Change{}, err
	}
	p.planDNS()

	var images []tasks.Task
	for _, h := range request.Nodes {
		if needed := p.images[h]; len(needed) > 0 {
			images = append(images, h.ImageTask("addons.images", request.Store, host.CRI(want.Hosts[h.Name].Node, h.Paths), needed...))
		}
	}
	p.change.Images.Add(images...)
	for _, task := range p.installs {
		p.change.Plan.Add(task)
	}
	p.change.Plan.Add(p.updates...)
	if request.Network || request.DNS {
		p.change.Merge(tasks.Remarks{Warnings: observed.outages()})
	}
	return p.change, nil
}

type planner struct {
	want *spec.Cluster
	*State
	Request
	change            Change
	images            map[*host.Host][]spec.Image
	installs, updates []tasks.Task
}

// mayInstall says why not, if it is for --limit.
func (p *planner) mayInstall(name string) bool {
	if !p.API.Host.InScope {
		p.change.Warnf("%s is left as it is, since --limit has no control plane with a ready API server", name)
	}
	return p.API.Host.InScope
}

// takeFromBundle plans to load images, and reports whether the bundle has them. Without a bundle, kubelets pull for themselves.
func (p *planner) takeFromBundle(name string, hosts []*host.Host, imagesOf func(*spec.Node) []spec.Image) bool {
	if p.Store.Bundle == nil {
		return true
	}
	for _, h := range hosts {
		if err := p.Store.CheckImages(imagesOf(p.want.Hosts[h.Name].Node)...); err != nil {
			p.change.Warnf("%s is left out: %v", name, err)
			return false
		}
	}
	for _, h := range hosts {
		p.images[h] = append(p.images[h], imagesOf(p.want.Hosts[h.Name].Node)...)
	}
	return true
}

func (p *planner) differs(why, what string, variables ...string) {
	p.change.Differences = append(p.change.Differences, spec.Difference{Host: p.API.Host.Name, Variables: variables, What: what, Why: why})
}

func (p *planner) refuse(what, variable string) {
	p.change.Differences = append(p.change.Differences,
		spec.Difference{Host: p.API.Host.Name, Variables: []string{variable}, What: what, Remedy: spec.RemedyUndo})
}

func (p *planner) newNodeNames() []string {
	names := make([]string, len(p.NewNodes))
	for i, h := range p.NewNodes {
		names[i] = p.want.Hosts[h.Name].Node.Name
	}
	return names
}
