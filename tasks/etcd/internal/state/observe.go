package state

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

// Options are what helps to make sense of the members' answers.
type Options struct {
	// Timeout, unless it is zero, is the most to wait for a member.
	Timeout time.Duration
	Login   spec.Login
	// Members lists the hosts that the inventory gives a member, and Wired the etcd URLs of each host's API server.
	Members []string
	Wired   map[string][]string
}

// Observe makes sense of the hosts' answers, and asks the members themselves.
func Observe(ctx context.Context, hosts []*host.Host, opts Options) (*Etcd, error) {
	e := &Etcd{Hosts: hosts}
	for _, service := range spec.Services {
		c := &Cluster{Service: service}
		for _, h := range hosts {
			c.Instances = append(c.Instances, &instance.State{Host: h, Service: service})
		}
		e.Clusters = append(e.Clusters, c)
	}
	if err := e.eachHost(ctx, read); err != nil {
		return nil, err
	}
	e.Trust = trust.Find(e.Main().Instances, opts.Login)
	tasks.Each(0, e.Clusters, func(_ int, c *Cluster) { c.observe(ctx, e.Trust, opts) })
	err := e.eachHost(ctx, readLogs)
	return e, cmp.Or(context.Cause(ctx), err)
}

// eachHost works on the reachable hosts side by side.
func (e *Etcd) eachHost(ctx context.Context, work func(context.Context, []*instance.State) error) error {
	errs := make([]error, len(e.Hosts))
	tasks.Each(0, e.Hosts, func(i int, h *host.Host) {
		if h.Reachable() {
			errs[i] = work(ctx, e.On(h))
		}
	})
	return errors.Join(errs...)
}

func read(ctx context.Context, instances []*instance.State) error {
	var queries []host.Query
	for _, s := range instances {
		s.Read()
		queries = append(queries, s.FollowUp()...)
	}
	if queries == nil {
		return nil
	}
	err := instances[0].Host.Look(ctx, queries...)
	for _, s := range instances {
		s.Read()
	}
	return err
}

// readLogs looks into members that have data and do not answer.
func readLogs(ctx context.Context, instances []*instance.State) error {
	for _, s := range instances {
		if s.Status != nil || !s.HasData || s.Defined == nil {
			continue
		}
		if err := s.ReadLog(ctx); err != nil {
			return err
		}
		if !s.Has(instance.FirstStart) {
			continue
		}
		if err := s.ReadWAL(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ReadWALs finds out how far each member's write-ahead log reaches, in a cluster without quorum.
func (e *Etcd) ReadWALs(ctx context.Context) error {
	return e.eachHost(ctx, func(ctx context.Context, instances []*instance.State) error {
		var errs []error
		for _, s := range instances {
			if s.HasData && !e.Cluster(s.Service).HasQuorum() {
				errs = append(errs, s.ReadWAL(ctx))
			}
		}
		return errors.Join(errs...)
	})
}

func (c *Cluster) observe(ctx context.Context, t trust.Trust, opts Options) {
	timeout := min(client.StatusTimeout, cmp.Or(opts.Timeout, client.StatusTimeout))
	var asked []*instance.State
	for _, s := range c.Instances {
		if s.Settings() != nil {
			s.Endpoint = &client.Endpoint{
				Via: s.Host, Address: spec.LocalAddress(s.Settings()), Credentials: t.CredentialsFor(s), Timeout: timeout,
			}
			asked = append(asked, s)
		}
	}
	// An election is not an outage, so it is waited out by all who have the time.
	_ = tasks.Until(ctx, client.ElectionTimeout, func(ctx context.Context) error {
		c.ask(ctx, asked, 0)
		if opts.Timeout == 0 && c.MayBeElecting() {
			return errors.New("no leader")
		}
		return nil
	})
	if all := c.candidates(); len(all) > 1 {
		if meant := c.choose(all, opts); meant == nil {
			c.split = all
		} else if meant.id != c.ClusterID {
			c.ask(ctx, asked, meant.id)
		}
	}
	if len(c.Members) == 0 {
		c.MemberList, _ = client.Survey(ctx, c.lastKnownPeers(), 0)
	}
	c.identify(asked)
}

func (c *Cluster) ask(ctx context.Context, instances []*instance.State, clusterID uint64) {
	endpoints := make([]*client.Endpoint, len(instances))
	for i, s := range instances {
		endpoints[i] = s.Endpoint
	}
	var answers []client.Answer
	c.MemberList, answers = client.Survey(ctx, endpoints, clusterID)
	for i, s := range instances {
		s.Status, s.StatusErr = answers[i].Status, answers[i].Err
	}
}

// lastKnownPeers are the members that a silent one last knew, in case only their hosts' SSH is down.
func (c *Cluster) lastKnownPeers() []*client.Endpoint {
	via := c.FindInstance(func(s *instance.State) bool { return s.Endpoint != nil && s.HasData })
	if via == nil || c.FindInstance(func(s *instance.State) bool { return !s.Host.Reachable() }) == nil {
		return nil
	}
	_, port, _ := net.SplitHostPort(via.Endpoint.Address)
	var endpoints []*client.Endpoint
	for _, peerURL := range via.InitialPeerURLs() {
		if u, err := url.Parse(peerURL); err == nil {
			endpoints = append(endpoints, via.Endpoint.At(net.JoinHostPort(u.Hostname(), port)))
		}
	}
	return endpoints
}

// identify ties hosts to members: by ID where they answer, and else by the peer URLs in their files.
func (c *Cluster) identify(instances []*instance.State) {
	for _, s := range instances {
		if s.Status != nil && !c.RunsOtherCluster(s) {
			s.Member = c.ByID(s.Status.MemberID())
		}
		// A kubelet runs what the manifest says, so the process tells the image's version better than its tag does.
		if s.Status != nil && s.Defined != nil && s.DefinedRuntime().FollowsFiles() && !s.NeedsRestart {
			s.Defined.Version = s.Status.Version
		}
	}
	for _, s := range instances {
		c.match(s, s.Settings().List("initial-advertise-peer-urls"))
	}
}
