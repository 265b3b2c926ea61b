// Package prepare gathers what must be on the hosts before any member is touched: certificates, programs and images.
// The two clusters of a host share them, so each is planned once.
package prepare

import (
	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/certs"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Planner gathers the tasks. None of them disturbs anything.
type Planner struct {
	tasks.Remarks
	certs.Request
	Store *artifact.Store
	// NeedKubelet lists the hosts that get a static pod, and have no kubelet that would run it.
	NeedKubelet []*host.Host

	tasks   []tasks.Task
	planned map[job]bool
}

// job is something that a host needs only once.
type job struct{ name, host string }

// New starts with no tasks, and with the CA that the hosts have.
func New(want *spec.Cluster, observed *state.Etcd, clients spec.EtcdClients, store *artifact.Store) *Planner {
	request := certs.Request{Want: want, Observed: observed, Trust: observed.Trust, Clients: clients, Discards: map[string]bool{}}
	return &Planner{Request: request, Store: store, planned: map[job]bool{}}
}

// Add takes more tasks.
func (p *Planner) Add(more ...tasks.Task) { p.tasks = append(p.tasks, more...) }

// Plan has all tasks in one step.
func (p *Planner) Plan() tasks.Plan {
	var plan tasks.Plan
	plan.Add(p.tasks...)
	return plan
}

// isFirst is true once for each job on each host.
func (p *Planner) isFirst(name string, h *host.Host) bool {
	wasPlanned := p.planned[job{name, h.Name}]
	p.planned[job{name, h.Name}] = true
	return !wasPlanned
}

// SettleCA decides on the CA. It comes before Certificates and Start.
func (p *Planner) SettleCA() (err error) {
	p.Trust, err = p.Trust.Settle(p.Want, p.Observed.Exists())
	return err
}

// Certificates plans those of some members and of all clients, and reports whether any was missing or wrong.
func (p *Planner) Certificates(members []*spec.Member) (bool, error) {
	result, err := certs.Plan(p.Request, members)
	p.Add(result.Tasks...)
	if result.ReplacesCA {
		p.Then = "the processes that read the old CA file are restarted"
	}
	return result.Writes, err
}

// Labels puts the inventory's label on the hosts of some members.
func (p *Planner) Labels(members []*spec.Member) {
	label := p.Want.Label
	for _, m := range members {
		if h := p.Observed.Main().On(m.Host.Name).Host; h.Usable() && label != "" && state.LabelOn(h) != label {
			file := host.File{Path: state.LabelFile, Mode: 0o644, Content: []byte(label + "\n")}
			p.Add(h.WriteTask("etcd.label", "label the host as one of "+label, []host.File{file}))
		}
	}
}
