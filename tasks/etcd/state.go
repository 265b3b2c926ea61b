// Package etcd observes etcd clusters, and plans the tasks that make them match an inventory.
package etcd

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// State is etcd as the hosts have it.
type State struct {
	hosts []*host.Host
	// clusters holds the main and the events cluster, whether or not they exist.
	clusters []*cluster
	trust    trust
}

// cluster is one etcd cluster as it was observed.
type cluster struct {
	service spec.Service
	// sites has an entry for every host, also for one that could not be reached.
	sites []*site
	membership
	// split holds the clusters that the hosts run, if there are several and none is clearly the one.
	split []*candidate
}

// ObserveOptions are what helps to make sense of the members' answers.
type ObserveOptions struct {
	// Timeout, unless it is zero, is the most to wait for a member.
	Timeout time.Duration
	Login   spec.Login
	// Members lists the hosts that the inventory gives a member, and Wired the etcd URLs of each host's API server.
	Members []string
	Wired   map[string][]string
}

// Observe is ObserveWith for a cluster without authentication or API servers.
//
// Deprecated: use ObserveWith.
func Observe(ctx context.Context, hosts []*host.Host, hurry time.Duration) (*State, error) {
	opts := ObserveOptions{Timeout: hurry}
	for _, h := range hosts {
		opts.Members = append(opts.Members, h.Name)
	}
	return ObserveWith(ctx, hosts, opts)
}

// ObserveWith makes sense of the hosts' answers to Query, and asks the members themselves.
func ObserveWith(ctx context.Context, hosts []*host.Host, opts ObserveOptions) (*State, error) {
	s := &State{hosts: hosts}
	for _, service := range spec.Services {
		c := &cluster{service: service}
		for _, h := range hosts {
			c.sites = append(c.sites, &site{host: h, service: service})
		}
		s.clusters = append(s.clusters, c)
	}
	errs := make([]error, len(hosts))
	tasks.Each(0, hosts, func(i int, h *host.Host) {
		if h.Reachable() {
			errs[i] = readSites(ctx, h, s.sitesOn(h))
		}
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	s.trust = findTrust(s)
	s.trust.login = opts.Login
	tasks.Each(0, s.clusters, func(_ int, c *cluster) { c.observe(ctx, s.trust, opts) })
	tasks.Each(0, hosts, func(i int, h *host.Host) { errs[i] = explainSilence(ctx, s.sitesOn(h)) })
	return s, cmp.Or(context.Cause(ctx), errors.Join(errs...))
}

func readSites(ctx context.Context, h *host.Host, sites []*site) error {
	for _, s := range sites {
		s.read()
	}
	queries := followUp(h, sites)
	if queries == nil {
		return nil
	}
	err := h.Look(ctx, queries...)
	for _, s := range sites {
		s.read()
	}
	return err
}

// explainSilence looks at the logs of members that have data and do not answer.
func explainSilence(ctx context.Context, sites []*site) error {
	for _, s := range sites {
		if s.status != nil || !s.hasData || s.defined == nil {
			continue
		}
		q := host.Query{Scripts: map[string]string{s.output("last lines"): s.definedRuntime().logScript()}}
		if err := s.host.Look(ctx, q); err != nil {
			return err
		}
		if s.marked(founding) {
			if err := s.readWAL(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *State) main() *cluster   { return s.cluster(spec.MainService) }
func (s *State) events() *cluster { return s.cluster(spec.EventsService) }

func (s *State) cluster(service spec.Service) *cluster {
	return s.clusters[slices.Index(spec.Services, service)]
}

func (s *State) sitesOn(h *host.Host) []*site {
	sites := make([]*site, len(s.clusters))
	for i, c := range s.clusters {
		sites[i] = c.site(h.Name)
	}
	return sites
}

func (c *cluster) site(name string) *site {
	if i := slices.IndexFunc(c.sites, func(s *site) bool { return s.host.Name == name }); i >= 0 {
		return c.sites[i]
	}
	return nil
}

func (c *cluster) siteOf(m *member) *site {
	if i := slices.IndexFunc(c.sites, func(s *site) bool { return s.member == m }); i >= 0 {
		return c.sites[i]
	}
	return nil
}

func (c *cluster) exists() bool {
	return len(c.members) > 0 || slices.ContainsFunc(c.sites, (*site).isLive)
}

func (c *cluster) observe(ctx context.Context, t trust, opts ObserveOptions) {
	patience := min(lookTimeout, cmp.Or(opts.Timeout, lookTimeout))
	var asked []*site
	var endpoints []*endpoint
	for _, s := range c.sites {
		if s.settings() != nil {
			s.endpoint = &endpoint{s.host, spec.LocalAddress(s.settings()), t.credentialsFor(s), patience}
			asked, endpoints = append(asked, s), append(endpoints, s.endpoint)
		}
	}
	ask := func(clusterID uint64) {
		ms, answers, errs := survey(ctx, endpoints, clusterID)
		c.membership = ms
		for i, s := range asked {
			s.status, s.silence = answers[i], errs[i]
		}
	}
	// An election is not an outage, so it is waited out by all who have the time.
	_ = tasks.Until(ctx, guardPatience, func(context.Context) error {
		if ask(0); opts.Timeout == 0 && c.mayBeElecting() {
			return errors.New("no leader")
		}
		return nil
	})
	if all := c.candidates(); len(all) > 1 {
		if meant := c.choose(all, opts); meant == nil {
			c.split = all
		} else if meant.id != c.clusterID {
			ask(meant.id)
		}
	}
	if len(c.members) == 0 {
		c.membership, _, _ = survey(ctx, c.neighbours(asked), 0)
	}
	for _, s := range asked {
		if s.status != nil && !c.isStranger(s) {
			s.member = c.byID(s.status.id())
		}
		// A kubelet runs what the manifest says, so the process tells the image's version better than its tag does.
		if s.status != nil && s.defined != nil && s.definedRuntime().followsFiles() && !s.pending {
			s.defined.version = s.status.version
		}
	}
	for _, s := range asked {
		c.match(s, s.settings().List("initial-advertise-peer-urls"))
	}
}

// neighbours are the members that a silent one last knew, in case only their hosts' SSH is down.
func (c *cluster) neighbours(asked []*site) []*endpoint {
	i := slices.IndexFunc(asked, func(s *site) bool { return s.hasData })
	if i < 0 || !slices.ContainsFunc(c.sites, func(s *site) bool { return !s.host.Reachable() }) {
		return nil
	}
	via := asked[i]
	_, port, _ := net.SplitHostPort(via.endpoint.address)
	var endpoints []*endpoint
	for _, peerURL := range via.initialPeerURLs() {
		if u, err := url.Parse(peerURL); err == nil {
			endpoints = append(endpoints, via.endpoint.towards(net.JoinHostPort(u.Hostname(), port)))
		}
	}
	return endpoints
}

// isStranger reports whether a host's etcd belongs to another cluster than the others'.
func (c *cluster) isStranger(s *site) bool {
	return s.status != nil && c.clusterID != 0 && s.status.Header.ClusterId != c.clusterID
}

// match ties a host to the member with one of these peer URLs, unless either is tied already.
func (c *cluster) match(s *site, peerURLs []string) {
	if m := c.byPeerURL(peerURLs); s.member == nil && m != nil && c.siteOf(m) == nil {
		s.member = m
	}
}

// Match ties the remaining members to the hosts whose peer URLs they have in the inventory, and gives
// the wanted members what they keep of an adopted cluster. It names the members that the inventory does not ask for.
func (s *State) Match(want *spec.Cluster) (unlisted []string) {
	for i, etcd := range want.Etcd {
		for _, m := range etcd.Members {
			c := s.clusters[i]
			c.match(c.site(m.Host.Name), m.PeerURLs)
			c.inherit(c.site(m.Host.Name), m)
		}
	}
	if s.main().unplaced(want.Main()) != "" {
		return nil
	}
	for _, m := range s.main().members {
		if site := s.main().siteOf(m); site == nil || want.Main().Member(site.host.Name) == nil {
			unlisted = append(unlisted, m.label())
		}
	}
	return unlisted
}

// unplaced names a member's host that is out of reach and tied to no member: any member without a host may be its.
func (c *cluster) unplaced(want *spec.Etcd) string {
	for _, m := range want.Members {
		if site := c.site(m.Host.Name); !site.host.Reachable() && site.member == nil {
			return m.Host.Name
		}
	}
	return ""
}

// Running describes the members, for the inventory's defaults to follow.
func (s *State) Running() spec.Running {
	running := spec.Running{Members: map[string]map[string]spec.RunningMember{}, Names: map[string][]string{}}
	for _, c := range s.clusters {
		members := map[string]spec.RunningMember{}
		for _, site := range c.sites {
			// What is on a host that the member list disowns has no say.
			if site.defined != nil && (site.member != nil || site.hasData && len(c.members) == 0) {
				members[site.host.Name] = spec.RunningMember{
					Type: site.defined.kind, Version: site.version(), Image: site.defined.image, Settings: site.settingsWithData(),
				}
			}
		}
		running.Members[c.service.Name] = members
	}
	for _, m := range s.main().members {
		if m.Name != "" {
			running.Names[m.Name] = m.PeerURLs
		}
	}
	return running
}

// Homeless lists the peer URLs of members that are on none of the observed hosts.
func (s *State) Homeless() []string {
	var urls []string
	for _, m := range s.main().members {
		if s.main().siteOf(m) == nil {
			urls = append(urls, m.PeerURLs...)
		}
	}
	return urls
}

// Recalls reports whether anything hints that a host has had a member: one with
// its node's name, as in type kubeadm, or its certificate on another host.
func (s *State) Recalls(hostName, nodeName string) bool {
	return s.main().find(func(m *member) bool { return m.Name == nodeName }) != nil ||
		slices.ContainsFunc(s.hosts, func(h *host.Host) bool { return h.Exists(h.Paths.Certs(spec.TypeHost, hostName).Server.Cert) })
}
