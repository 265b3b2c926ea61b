// Package state observes the main and the events cluster, and ties their members to the inventory's hosts.
package state

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

// Etcd is etcd as the hosts have it.
type Etcd struct {
	Hosts []*host.Host
	// Clusters holds the main and the events cluster, whether or not they exist.
	Clusters []*Cluster
	Trust    trust.Trust
}

// Main is the cluster that holds everything but events.
func (e *Etcd) Main() *Cluster { return e.Cluster(spec.MainService) }

// Events is the events cluster.
func (e *Etcd) Events() *Cluster { return e.Cluster(spec.EventsService) }

// Cluster is that of a service.
func (e *Etcd) Cluster(service spec.Service) *Cluster {
	return e.Clusters[slices.Index(spec.Services, service)]
}

// On lists what a host has of each cluster.
func (e *Etcd) On(h *host.Host) []*instance.State {
	instances := make([]*instance.State, len(e.Clusters))
	for i, c := range e.Clusters {
		instances[i] = c.On(h.Name)
	}
	return instances
}

// Exists reports whether any reachable host is a member, or has data.
func (e *Etcd) Exists() bool { return slices.ContainsFunc(e.Clusters, (*Cluster).Exists) }

// Running describes the members, for the inventory's defaults to follow.
func (e *Etcd) Running() spec.Running {
	running := spec.Running{Members: map[string]map[string]spec.RunningMember{}, Names: map[string][]string{}}
	for _, c := range e.Clusters {
		members := map[string]spec.RunningMember{}
		for _, s := range c.Instances {
			// What is on a host that is not in the member list has no say.
			if s.Defined != nil && (s.Member != nil || s.HasData && len(c.Members) == 0) {
				members[s.Host.Name] = spec.RunningMember{
					Type: s.Defined.Type, Version: s.Version(), Image: s.Defined.Image, Settings: s.SettingsWithData(),
				}
			}
		}
		running.Members[c.Service.Name] = members
	}
	for _, m := range e.Main().Members {
		if m.Name != "" {
			running.Names[m.Name] = m.PeerURLs
		}
	}
	return running
}

// Cluster is one etcd cluster as it was observed.
type Cluster struct {
	Service spec.Service
	// Instances has an entry for every host, also for one that could not be reached.
	Instances []*instance.State
	client.MemberList
	// split holds the clusters that the hosts run, if there are several and none is clearly the one.
	split []*candidate
}

// FindInstance gives the first that matches, or nil.
func (c *Cluster) FindInstance(match func(*instance.State) bool) *instance.State {
	if i := slices.IndexFunc(c.Instances, match); i >= 0 {
		return c.Instances[i]
	}
	return nil
}

// On is nil for a host that was not contacted.
func (c *Cluster) On(hostName string) *instance.State {
	return c.FindInstance(func(s *instance.State) bool { return s.Host.Name == hostName })
}

// InstanceOf is nil for a member on no known host.
func (c *Cluster) InstanceOf(m *client.Member) *instance.State {
	return c.FindInstance(func(s *instance.State) bool { return s.Member == m })
}

// Exists reports whether any reachable host is a member, or has data.
func (c *Cluster) Exists() bool {
	return len(c.Members) > 0 || c.FindInstance((*instance.State).IsLive) != nil
}

// IsRestoring reports that a restore was cut short.
func (c *Cluster) IsRestoring() bool {
	return c.FindInstance(func(s *instance.State) bool { return s.Has(instance.Restoring) }) != nil
}

// RunsOtherCluster reports whether a host's etcd belongs to another cluster than the others'.
func (c *Cluster) RunsOtherCluster(s *instance.State) bool {
	return s.Status != nil && c.ClusterID != 0 && s.Status.ClusterID() != c.ClusterID
}

// HighestRevision is zero if no member answers.
func (c *Cluster) HighestRevision() int64 {
	var highest int64
	for _, s := range c.Instances {
		if s.Status != nil {
			highest = max(highest, s.Status.Header.Revision)
		}
	}
	return highest
}

// Client is for a plan's tasks to ask and change the cluster with.
func (c *Cluster) Client() *client.Cluster {
	endpoints := map[string]*client.Endpoint{}
	for _, s := range c.Instances {
		if s.Endpoint != nil {
			endpoints[s.Host.Name] = s.Endpoint
		}
	}
	return &client.Cluster{ID: c.ClusterID, Endpoints: endpoints}
}
