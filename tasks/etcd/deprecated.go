package etcd

import (
	"context"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/rollout"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Clients are the API servers, as far as etcd's plan must mind them.
//
// Deprecated: give a Request their description, and rewire them between the plans of a Change.
type Clients interface {
	InUse() bool
	AllUsable() bool
	Files(host string) (ca string, pair spec.Pair)
	Rewire(spec.Storage) (tasks.Plan, error)
	Stop() tasks.Plan
}

// Options are what a plan is made with, beside the state and the inventory.
//
// Deprecated: use Request.
type Options struct {
	Store            *artifact.Store
	Clients          Clients
	Kubelet          func(*host.Host) ([]tasks.Task, error)
	Stamp            string
	Frozen, Prune    bool
	Remove, Replace  string
	AllowDowntime    bool
	CertificatesOnly bool
	Renew            bool
	Recovering       bool
}

// Result is a plan, and what it leads to.
//
// Deprecated: use Change or Recovery.
type Result struct {
	Plan     tasks.Plan
	Storage  spec.Storage
	Then     string
	Warnings []string
	Vacated  []string
	Last     []tasks.Task
}

func (o Options) request(want *spec.Cluster) Request {
	return Request{
		Store: o.Store, Clients: describeClients(want, o.Clients), Stamp: o.Stamp,
		ClientsOnly: o.Frozen, Prune: o.Prune, Remove: o.Remove, Replace: o.Replace,
		AllowDowntime: o.AllowDowntime, CertificatesOnly: o.CertificatesOnly, Renew: o.Renew, Recovering: o.Recovering,
	}
}

func describeClients(want *spec.Cluster, clients Clients) spec.EtcdClients {
	if clients == nil {
		return spec.EtcdClients{AllUsable: true}
	}
	described := spec.EtcdClients{InUse: clients.InUse(), AllUsable: clients.AllUsable(), Files: map[string]spec.ClientFiles{}}
	for name := range want.Hosts {
		ca, pair := clients.Files(name)
		described.Files[name] = spec.ClientFiles{CA: ca, Client: pair}
	}
	return described
}

func (o Options) begin(remarks tasks.Remarks, needKubelet []*host.Host, prepare tasks.Plan) (Result, error) {
	result := Result{Then: remarks.Then, Warnings: slices.Concat(remarks.Faults, remarks.Warnings, remarks.Notes)}
	var kubelets []tasks.Task
	for _, h := range needKubelet {
		more, err := o.Kubelet(h)
		if err != nil {
			return Result{}, err
		}
		kubelets = append(kubelets, more...)
	}
	result.Plan.Add(kubelets...)
	result.Plan.Append(prepare)
	return result, nil
}

func (o Options) fromChange(change Change, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	result, err := o.begin(change.Remarks, change.NeedKubelet, change.Prepare)
	if err != nil {
		return Result{}, err
	}
	phases, rest := change.Interim, change.Grow
	if change.Storage != nil {
		result.Storage = *change.Storage
		phases = append(phases, rollout.Phase{Plan: change.Grow, Storage: *change.Storage})
		rest = change.Shrink
	}
	for _, phase := range phases {
		rewire, err := o.Clients.Rewire(phase.Storage)
		if err != nil {
			return Result{}, err
		}
		result.Plan.Append(phase.Plan, rewire)
	}
	result.Plan.Append(rest)
	result.Vacated = change.Vacated
	result.Last = change.Finish.Tasks()
	return result, nil
}

func (o Options) fromRecovery(r Recovery, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	result, err := o.begin(r.Remarks, r.NeedKubelet, r.Prepare)
	result.Plan.Append(o.Clients.Stop(), r.Replace)
	return result, err
}

// Observe is ObserveWith for a cluster without authentication or API servers.
//
// Deprecated: use ObserveWith.
func Observe(ctx context.Context, hosts []*host.Host, timeout time.Duration) (*State, error) {
	opts := ObserveOptions{Timeout: timeout}
	for _, h := range hosts {
		opts.Members = append(opts.Members, h.Name)
	}
	return ObserveWith(ctx, hosts, opts)
}

// Match ties members to hosts and gives the wanted members what they inherit, in place. It names the unlisted members.
//
// Deprecated: use WithInherited and Unlisted, which change nothing.
func (s *State) Match(want *spec.Cluster) (unlisted []string) {
	inherited, matched := state.Match(want, s.etcd)
	for i, etcd := range want.Etcd {
		for j, m := range etcd.Members {
			*m = *inherited.Etcd[i].Members[j]
		}
	}
	s.etcd = matched
	return s.Unlisted(want)
}

// Plan makes etcd, its certificates and its clients' wiring match the inventory.
//
// Deprecated: use PlanApply.
func (s *State) Plan(want *spec.Cluster, opts Options) (Result, error) {
	s.Match(want)
	return opts.fromChange(PlanApply(want, s, opts.request(want)))
}

// PlanRotation plans the next phase of replacing the CA.
//
// Deprecated: use the function PlanRotation.
func (s *State) PlanRotation(want *spec.Cluster, opts Options) (Result, error) {
	s.Match(want)
	return opts.fromChange(PlanRotation(want, s, opts.request(want)))
}

// PlanRestore restores a verified snapshot on every reachable member.
//
// Deprecated: use the function PlanRestore.
func (s *State) PlanRestore(want *spec.Cluster, opts Options, service spec.Service, b backup.Backup, ca pki.Pair) (Result, error) {
	return opts.fromRecovery(PlanRestore(want, s, opts.request(want), Backup{Backup: b, Service: service, CA: ca}))
}

// PlanRecovery makes a one-member cluster of a survivor's data.
//
// Deprecated: use the function PlanRecovery.
func (s *State) PlanRecovery(want *spec.Cluster, opts Options, services []spec.Service, survivor string) (Result, error) {
	return opts.fromRecovery(PlanRecovery(want, s, opts.request(want), Survivor{Name: survivor, Services: services}))
}

// PlanDefrag gives the databases' free pages back.
//
// Deprecated: use the function PlanDefrag.
func (s *State) PlanDefrag(want *spec.Cluster, opts Options) (Result, error) {
	result, err := PlanDefrag(want, s, opts.request(want))
	return Result{Plan: result.Plan, Warnings: result.Warnings}, err
}

// PlanReset stops every member, and moves its data and certificates aside.
//
// Deprecated: use the function PlanReset.
func (s *State) PlanReset(want *spec.Cluster, stamp string) (tasks.Plan, error) {
	return PlanReset(want, s, Request{Stamp: stamp})
}

// Certificates lists every copy in the hosts' certificate directories.
//
// Deprecated: use ListCertificates.
func (s *State) Certificates(want *spec.Cluster, clients Clients) []Certificate {
	return s.ListCertificates(want, describeClients(want, clients))
}

// CA is ReadCA, and is empty if that fails.
//
// Deprecated: use ReadCA.
func (s *State) CA() pki.Pair {
	ca, _ := s.ReadCA(context.Background())
	return ca
}

// Homeless lists the peer URLs of members that are on none of the observed hosts.
//
// Deprecated: use UnmatchedPeerURLs.
func (s *State) Homeless() []string { return s.UnmatchedPeerURLs() }

// Leavers lists the hosts whose removal was cut short.
//
// Deprecated: use UnfinishedRemovals.
func (s *State) Leavers() []string { return s.UnfinishedRemovals() }

// Recalls reports whether anything hints that a host has had a member.
//
// Deprecated: use MayHaveHadMember.
func (s *State) Recalls(hostName, nodeName string) bool {
	return s.MayHaveHadMember(hostName, nodeName)
}
