// Package recovery replaces a cluster by a new one that starts from a backup, or from the data of one surviving member.
package recovery

import (
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/prepare"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Request is what every recovery is planned with.
type Request struct {
	Store   *artifact.Store
	Clients spec.EtcdClients
	// Stamp goes into the names of what is moved aside.
	Stamp string
}

// Recovery is etcd's part of a restore. The API servers are stopped between its two plans.
type Recovery struct {
	tasks.Remarks
	// NeedKubelet lists the hosts that must be able to run a static pod before anything else.
	NeedKubelet []*host.Host
	// Prepare does all that can be done while the old members still run.
	Prepare tasks.Plan
	// Replace stops them, and starts the new ones.
	Replace tasks.Plan
}

// planner gathers one Recovery, which may be of both clusters.
type planner struct {
	*prepare.Planner
	stamp           string
	hasCertificates bool
	replace         tasks.Plan
}

func newPlanner(want *spec.Cluster, observed *state.Etcd, request Request) *planner {
	return &planner{Planner: prepare.New(want, observed, request.Clients, request.Store), stamp: request.Stamp}
}

func (p *planner) result() Recovery {
	p.Then = "the other members join, and the API servers are rewired and started"
	return Recovery{Remarks: p.Remarks, NeedKubelet: p.NeedKubelet, Prepare: p.Plan(), Replace: p.replace}
}

// replacement is the recovery of one cluster.
type replacement struct {
	*planner
	wanted *spec.Etcd
	old    *state.Cluster
	// usable are the hosts that this run can stop, and leftOut the members and the wanted hosts that it cannot.
	usable, leftOut []state.Member

	// members make up the new cluster, and starts holds the start of each by its host.
	members []state.Member
	starts  map[string]*instance.Start
	// token sets the new cluster's IDs apart from the old one's, so that a member which missed the restore is refused.
	token string
}

func (p *planner) newReplacement(service spec.Service) (*replacement, error) {
	i := slices.Index(spec.Services, service)
	if i >= len(p.Want.Etcd) {
		return nil, errors.New("etcd_events_cluster_enabled is off; turn it on to restore the events cluster")
	}
	r := &replacement{planner: p, wanted: p.Want.Etcd[i], old: p.Observed.Clusters[i], token: service.Token + "-" + rand.Text()}
	for _, m := range r.old.Join(r.wanted) {
		switch {
		case m.Instance != nil && m.Instance.Host.Usable():
			r.usable = append(r.usable, m)
			p.Discards[m.Name] = true
		case m.Listed != nil || m.Want != nil:
			r.leftOut = append(r.leftOut, m)
			p.Warnf("%s cannot be reached, and keeps the old data; its etcd must stay off until "+
				"`etcdspray member replace %[1]s --yes` has made it a fresh member", m.Name)
		}
	}
	return r, r.old.CheckMounts(r.wanted, "")
}

// initialMembers lists those of the inventory that this run can change.
func (r *replacement) initialMembers() []state.Member {
	return slices.DeleteFunc(slices.Clone(r.usable), func(m state.Member) bool {
		return !slices.Contains(r.wanted.InitialMembers(), m.Want)
	})
}

func wanted(members []state.Member) []*spec.Member {
	all := make([]*spec.Member, len(members))
	for i, m := range members {
		all[i] = m.Want
	}
	return all
}

// initialCluster is how the new members find each other.
func (r *replacement) initialCluster() spec.Start {
	start := spec.NewCluster(wanted(r.members))
	start.Existing = true
	return start
}

// prepareHosts plans all that the new members need on their hosts, while the old ones still run.
func (r *replacement) prepareHosts() error {
	if err := r.prepareCertificates(); err != nil {
		return err
	}
	r.planLeftOutCheck()
	r.starts = map[string]*instance.Start{}
	turn := &sync.Mutex{}
	for _, m := range r.members {
		tools, err := r.Tools(m.Instance.Host, m.Want.Host, true)
		if err != nil {
			return err
		}
		r.Add(tools...)
		start, err := r.Start(m.Instance, m.Want, r.initialCluster())
		if err != nil {
			return err
		}
		start.Turn = turn
		start.CheckPeers = start.Endpoint.CheckPeerURLs(m.Want, r.otherHosts(m))
		r.starts[m.Name] = start
	}
	return nil
}

func (r *replacement) prepareCertificates() error {
	if r.hasCertificates {
		return nil
	}
	r.hasCertificates = true
	if err := r.SettleCA(); err != nil {
		return err
	}
	_, err := r.Certificates(wanted(r.initialMembers()))
	return err
}

func (r *replacement) otherHosts(m state.Member) []*host.Host {
	var hosts []*host.Host
	for _, other := range r.members {
		if other != m {
			hosts = append(hosts, other.Instance.Host)
		}
	}
	return hosts
}

// revisionBump lifts a restored cluster past every revision that a client has seen: a week at 1500 writes a second.
const revisionBump = 1_000_000_000

// restoreFor says how a snapshot at some revision becomes a member's new data.
func (r *replacement) restoreFor(m state.Member, revision int64) script.Restore {
	restore := script.Restore{DataDir: m.Want.DataDir, Tool: m.Want.Host.SnapshotTool(), Flags: []string{
		"--name", m.Want.Name,
		"--initial-cluster", r.initialCluster().InitialCluster(),
		"--initial-cluster-token", r.token,
		"--initial-advertise-peer-urls", m.Want.Settings["initial-advertise-peer-urls"],
	}}
	restore.Owner, restore.Mode = m.Instance.DataOwner(m.Want)
	if v := m.Want.Host.Version; v.AtLeast(3, 5, 10) || v.Minor == 4 && v.Patch >= 27 {
		// The cluster may be far ahead of the snapshot, as after an earlier restore.
		bump := revisionBump + max(0, r.old.HighestRevision()-revision)
		restore.Flags = append(restore.Flags, "--bump-revision", strconv.FormatInt(bump, 10), "--mark-compacted")
	} else {
		r.Notef("etcd %s cannot bump the revision of a restore; "+
			"restart every kubelet and controller afterwards, or they keep stale objects", v)
	}
	return restore
}
