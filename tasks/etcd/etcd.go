// Package etcd observes etcd clusters, and plans the tasks that make them match an inventory.
//
// The work is done in the packages under internal, each of which builds only on those before it:
//
//	client, wal, solver        talk to members; read a stopped member's log; order changes so that none costs quorum
//	instance                   etcd on one host, and the three types of running it
//	trust, state               find the CA; observe the clusters and match them to the inventory
//	certs, prepare             certificates; all else that must be on a host before a member starts
//	rollout, recovery          apply; restore
//	maintenance, diagnosis     backup, defrag and reset; status
package etcd

import (
	"context"
	"maps"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

// State is etcd as the hosts have it.
type State struct{ etcd *state.Etcd }

// Query asks a host for all that ObserveWith needs. It asks Docker only if that type is wanted or in use.
func Query(h *host.Host, wanted spec.Type) []host.Query {
	return append(instance.Query(h, wanted), trust.Query(h), host.TrustStoreQuery())
}

// ClientQuery is Query for a host that has certificates at most.
func ClientQuery(h *host.Host) host.Query { return host.Query{CertDirs: []string{h.Paths.EtcdCerts}} }

// ObserveOptions are what helps to make sense of the members' answers.
type ObserveOptions = state.Options

// ObserveWith makes sense of the hosts' answers to Query, and asks the members themselves.
func ObserveWith(ctx context.Context, hosts []*host.Host, opts ObserveOptions) (*State, error) {
	observed, err := state.Observe(ctx, hosts, opts)
	if err != nil {
		return nil, err
	}
	return &State{observed}, nil
}

// ReadWALs finds out how far each member's log reaches in a cluster without quorum, for PlanRecovery.
func (s *State) ReadWALs(ctx context.Context) error { return s.etcd.ReadWALs(ctx) }

// Exists reports whether any reachable host is a member, or has data.
func (s *State) Exists() bool { return s.etcd.Exists() }

// First reads the main cluster's first key with a prefix. It gives nil if there is none, or no member is healthy.
func (s *State) First(ctx context.Context, prefix string) ([]byte, error) {
	if m := s.etcd.Cluster(spec.MainService).Find((*client.Member).Healthy); m != nil {
		return m.First(ctx, prefix)
	}
	return nil, nil
}

// Running describes the members, for the inventory's defaults to follow.
func (s *State) Running() spec.Running { return s.etcd.Running() }

// WithInherited gives a copy of the wanted cluster, whose members have the settings that they keep from an adopted one.
func (s *State) WithInherited(want *spec.Cluster) *spec.Cluster {
	want, _ = state.Match(want, s.etcd)
	return want
}

// Storage is what the API servers should be wired to now.
func (s *State) Storage(want *spec.Cluster) spec.Storage {
	want, matched := state.Match(want, s.etcd)
	return matched.Storage(want)
}

// Unlisted names the members that the inventory does not ask for.
func (s *State) Unlisted(want *spec.Cluster) []string {
	_, matched := state.Match(want, s.etcd)
	return matched.Main().Unlisted(want.Main())
}

// UnmatchedPeerURLs lists those of the members that are on none of the observed hosts.
func (s *State) UnmatchedPeerURLs() []string {
	var urls []string
	for _, m := range s.etcd.Main().Unmatched() {
		urls = append(urls, m.PeerURLs...)
	}
	return urls
}

// UnfinishedRemovals lists the hosts whose removal was cut short.
func (s *State) UnfinishedRemovals() []string {
	return slices.Sorted(maps.Keys(s.etcd.UnfinishedRemovals()))
}

// IsNewOn reports whether a host has nothing of the main cluster's member: no definition, process or data.
func (s *State) IsNewOn(hostName string) bool {
	on := s.etcd.Main().On(hostName)
	return on == nil || on.Defined == nil && on.Running == nil && !on.HasData
}

// MayHaveHadMember reports whether anything hints that a host which was not observed has had a member.
func (s *State) MayHaveHadMember(hostName, nodeName string) bool {
	return s.etcd.MayHaveHadMember(hostName, nodeName)
}
