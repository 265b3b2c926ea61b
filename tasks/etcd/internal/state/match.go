package state

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// Match sets the inventory beside the hosts, and returns copies of both. The remaining members are tied to the hosts whose peer
// URLs they have in the inventory, and the wanted members get what they inherit from an adopted cluster. Doing it twice changes nothing.
func Match(want *spec.Cluster, observed *Etcd) (*spec.Cluster, *Etcd) {
	matched := observed.clone()
	want = new(*want)
	want.Etcd = slices.Clone(want.Etcd)
	for i, wanted := range want.Etcd {
		c := matched.Clusters[i]
		want.Etcd[i] = &spec.Etcd{Service: wanted.Service}
		for _, m := range wanted.Members {
			c.match(c.On(m.Host.Name), m.PeerURLs)
			want.Etcd[i].Members = append(want.Etcd[i].Members, c.inherit(m))
		}
	}
	return want, matched
}

func (e *Etcd) clone() *Etcd {
	copied := &Etcd{Hosts: e.Hosts, Trust: e.Trust}
	for _, c := range e.Clusters {
		c = new(*c)
		c.Instances = slices.Clone(c.Instances)
		for i, s := range c.Instances {
			c.Instances[i] = new(*s)
		}
		copied.Clusters = append(copied.Clusters, c)
	}
	return copied
}

// match ties a host to the member with one of these peer URLs, unless either is tied already.
func (c *Cluster) match(s *instance.State, peerURLs []string) {
	if m := c.ByPeerURL(peerURLs); s.Member == nil && m != nil && c.InstanceOf(m) == nil {
		s.Member = m
	}
}

// inherit takes the settings from the member's own definition or, for a newcomer, from a peer's.
func (c *Cluster) inherit(m *spec.Member) *spec.Member {
	if m.Inherited != nil {
		return m
	}
	own := c.On(m.Host.Name)
	isSource := func(s *instance.State) bool { return s.Defined != nil && s.HasData && !c.RunsOtherCluster(s) }
	source := own
	if !isSource(own) {
		source = c.FindInstance(isSource)
	}
	var settings etcdflag.Settings
	if source != nil {
		settings = source.Defined.InheritedSettings(m)
	}
	var environment map[string]string
	if own.Defined != nil {
		environment = own.Defined.InheritedEnvironment(m)
	}
	return new(m.WithInherited(settings, environment))
}

// Member is one member from three sides, of which any two may be nil.
type Member struct {
	// Name is the host's, or the member's own if it is on no known host.
	Name     string
	Instance *instance.State
	Listed   *client.Member
	Want     *spec.Member
}

// Join gives an entry for every host, and then for every member that is on none of them.
func (c *Cluster) Join(want *spec.Etcd) []Member {
	var all []Member
	for _, s := range c.Instances {
		all = append(all, Member{Name: s.Host.Name, Instance: s, Listed: s.Member, Want: want.Member(s.Host.Name)})
	}
	for _, m := range c.Unmatched() {
		all = append(all, Member{Name: m.String(), Listed: m})
	}
	return all
}

// Peer is the entry in the member list, or the one that a newcomer will have.
func (m Member) Peer() spec.Peer {
	switch {
	case m.Listed == nil:
		return spec.Peer{Name: m.Want.Name, URLs: m.Want.PeerURLs}
	case m.Listed.Name == "" && m.Want != nil:
		return spec.Peer{Name: m.Want.Name, URLs: m.Listed.PeerURLs}
	}
	return spec.Peer{Name: m.Listed.String(), URLs: m.Listed.PeerURLs}
}

// Unmatched lists the members that are on no known host.
func (c *Cluster) Unmatched() []*client.Member {
	return slices.DeleteFunc(slices.Clone(c.Members), func(m *client.Member) bool { return c.InstanceOf(m) != nil })
}

// UnmatchedHost names a wanted host that is unreachable and tied to no member. Any unmatched member may be its.
func (c *Cluster) UnmatchedHost(want *spec.Etcd) string {
	for _, m := range want.Members {
		if s := c.On(m.Host.Name); !s.Host.Reachable() && s.Member == nil {
			return m.Host.Name
		}
	}
	return ""
}

// Unlisted names the members that the inventory is known not to ask for.
func (c *Cluster) Unlisted(want *spec.Etcd) []string {
	if c.UnmatchedHost(want) != "" {
		return nil
	}
	var names []string
	for _, m := range c.Members {
		if s := c.InstanceOf(m); s == nil || want.Member(s.Host.Name) == nil {
			names = append(names, m.String())
		}
	}
	return names
}

// Named finds a member by its name, its ID or its host.
func (c *Cluster) Named(name string) *client.Member {
	return c.Find(func(m *client.Member) bool {
		s := c.InstanceOf(m)
		return m.Name == name || client.Hex(m.ID) == name || s != nil && s.Host.Name == name
	})
}
