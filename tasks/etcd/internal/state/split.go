package state

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// candidate is one of several clusters that the hosts run.
type candidate struct {
	id        uint64
	instances []*instance.State
}

func (c *Cluster) candidates() []*candidate {
	var all []*candidate
	for _, s := range c.Instances {
		if s.Status == nil {
			continue
		}
		id := s.Status.ClusterID()
		i := slices.IndexFunc(all, func(x *candidate) bool { return x.id == id })
		if i < 0 {
			i = len(all)
			all = append(all, &candidate{id: id})
		}
		all[i].instances = append(all[i].instances, s)
	}
	return all
}

// choose picks the cluster that the API servers use, or else the one with a quorum of the listed hosts. It gives nil if that is unclear.
func (c *Cluster) choose(all []*candidate, opts Options) *candidate {
	where := func(match func(*candidate) bool) []*candidate {
		return slices.DeleteFunc(slices.Clone(all), func(x *candidate) bool { return !match(x) })
	}
	if used := where(func(x *candidate) bool { return slices.ContainsFunc(x.instances, opts.isWiredTo) }); len(used) == 1 {
		return used[0]
	}
	most := where(func(x *candidate) bool { return c.listedHostsOf(x, opts.Members) >= client.Quorum(len(opts.Members)) })
	if len(most) != 1 {
		return nil
	}
	// Members that missed a restore may outnumber those that took its writes since.
	if slices.ContainsFunc(c.Instances, func(s *instance.State) bool { return s.ReplacedCluster() == client.Hex(most[0].id) }) {
		return nil
	}
	return most[0]
}

// listedHostsOf also counts a silent host that the cluster has as a member.
func (c *Cluster) listedHostsOf(x *candidate, listed []string) int {
	var peerURLs []string
	for _, s := range x.instances {
		for _, m := range s.Status.Members {
			peerURLs = append(peerURLs, m.PeerURLs...)
		}
	}
	count := 0
	for _, s := range c.Instances {
		own := s.Settings().List("initial-advertise-peer-urls")
		isPeer := slices.ContainsFunc(own, func(u string) bool { return slices.Contains(peerURLs, u) })
		if slices.Contains(listed, s.Host.Name) && (slices.Contains(x.instances, s) || s.Status == nil && isPeer) {
			count++
		}
	}
	return count
}

func (o Options) isWiredTo(s *instance.State) bool {
	served := slices.Concat(s.Settings().List("advertise-client-urls"), s.Settings().List("listen-client-urls"))
	for apiHost, wired := range o.Wired {
		reaches := func(u string) bool { return slices.Contains(served, u) && (apiHost == s.Host.Name || !isLoopback(u)) }
		if slices.ContainsFunc(wired, reaches) {
			return true
		}
	}
	return false
}

func isLoopback(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

func (x *candidate) String() string {
	var hosts []string
	var revision int64
	for _, s := range x.instances {
		hosts = append(hosts, s.Host.Name)
		revision = max(revision, s.Status.Header.Revision)
	}
	return fmt.Sprintf("%s on %s, at revision %d", client.Hex(x.id), strings.Join(hosts, " and "), revision)
}

// FixSplit is the advice for hosts that run different clusters.
const FixSplit = "stop etcd on the hosts whose data is to go, and then run `etcdspray member replace NAME --yes` for each"

// DescribeSplit is "" unless the hosts run different clusters, and none is clearly the one.
func (c *Cluster) DescribeSplit() string {
	if c.split == nil {
		return ""
	}
	var parts []string
	for _, x := range c.split {
		parts = append(parts, x.String())
	}
	return "the hosts run different clusters, and it is unclear which is meant: " + strings.Join(parts, "; ")
}

// CheckSplit stops all that would have to guess which cluster is meant.
func (c *Cluster) CheckSplit() error {
	if c.split == nil {
		return nil
	}
	return fmt.Errorf("%s; %s", c.DescribeSplit(), FixSplit)
}
