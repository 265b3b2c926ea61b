package etcd

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
)

// candidate is one of several clusters that the hosts run.
type candidate struct {
	id    uint64
	sites []*site
}

func (c *cluster) candidates() []*candidate {
	var all []*candidate
	for _, s := range c.sites {
		if s.status == nil {
			continue
		}
		id := s.status.Header.ClusterId
		i := slices.IndexFunc(all, func(x *candidate) bool { return x.id == id })
		if i < 0 {
			i, all = len(all), append(all, &candidate{id: id})
		}
		all[i].sites = append(all[i].sites, s)
	}
	return all
}

// choose picks the cluster that the API servers use, or else the one with a quorum of the listed hosts. It gives nil if that is unclear.
func (c *cluster) choose(all []*candidate, opts ObserveOptions) *candidate {
	where := func(match func(*candidate) bool) []*candidate {
		return slices.DeleteFunc(slices.Clone(all), func(x *candidate) bool { return !match(x) })
	}
	if used := where(func(x *candidate) bool { return slices.ContainsFunc(x.sites, opts.isWiredTo) }); len(used) == 1 {
		return used[0]
	}
	most := where(func(x *candidate) bool { return c.listedHostsOf(x, opts.Members) >= quorum(len(opts.Members)) })
	if len(most) != 1 {
		return nil
	}
	// Members that missed a restore may outnumber those that took its writes since.
	if slices.ContainsFunc(c.sites, func(s *site) bool { return s.replacedCluster() == hexID(most[0].id) }) {
		return nil
	}
	return most[0]
}

// listedHostsOf also counts a silent host that the cluster has as a member.
func (c *cluster) listedHostsOf(x *candidate, listed []string) int {
	var peerURLs []string
	for _, s := range x.sites {
		for _, m := range s.status.members {
			peerURLs = append(peerURLs, m.PeerURLs...)
		}
	}
	count := 0
	for _, s := range c.sites {
		isPeer := slices.ContainsFunc(s.settings().List("initial-advertise-peer-urls"), func(u string) bool { return slices.Contains(peerURLs, u) })
		if slices.Contains(listed, s.host.Name) && (slices.Contains(x.sites, s) || s.status == nil && isPeer) {
			count++
		}
	}
	return count
}

func (o ObserveOptions) isWiredTo(s *site) bool {
	served := slices.Concat(s.settings().List("advertise-client-urls"), s.settings().List("listen-client-urls"))
	for apiHost, wired := range o.Wired {
		if slices.ContainsFunc(wired, func(u string) bool { return slices.Contains(served, u) && (apiHost == s.host.Name || !isLoopback(u)) }) {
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
	for _, s := range x.sites {
		hosts, revision = append(hosts, s.host.Name), max(revision, s.status.Header.Revision)
	}
	return fmt.Sprintf("%s on %s, at revision %d", hexID(x.id), strings.Join(hosts, " and "), revision)
}

const fixSplit = "stop etcd on the hosts whose data is to go, and then run `etcdspray member replace NAME --yes` for each"

func (c *cluster) describeSplit() string {
	var parts []string
	for _, x := range c.split {
		parts = append(parts, x.String())
	}
	return "the hosts run different clusters, and it is unclear which is meant: " + strings.Join(parts, "; ")
}

// checkSplit stops all that would have to guess which cluster is meant.
func (c *cluster) checkSplit() error {
	if c.split == nil {
		return nil
	}
	return fmt.Errorf("%s; %s", c.describeSplit(), fixSplit)
}
