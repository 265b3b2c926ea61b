package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/preflight"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// Preflight checks the hosts and the network between them. It also gives the names of the hosts that it has checked.
func (s *Session) Preflight(ctx context.Context) (preflight.Findings, []string, error) {
	s.reportsOnly = true
	v, err := s.observe(ctx, allowAnything, s.workersInScope()...)
	if err != nil {
		return nil, nil, err
	}
	var found preflight.Findings
	for _, h := range s.hosts {
		if !h.Reachable() && h.InScope {
			found = append(found, preflight.Finding{
				ID: "unreachable", Severity: preflight.Error, Hosts: []string{h.Name},
				Message: strings.TrimPrefix(h.Err.Error(), h.Name+": "), Fix: "see that `ssh` to it works, or leave it out with --limit",
			})
		}
	}
	all := v.toCheck(s.hosts)
	inScope := slices.DeleteFunc(slices.Clone(all), func(h *preflight.Host) bool { return !h.InScope })
	if err := s.lookForPreflight(ctx, all); err != nil {
		return nil, nil, err
	}
	var names []string
	disks := make([]preflight.Findings, len(inScope))
	tasks.Each(s.Settings.Forks, inScope, func(i int, h *preflight.Host) {
		for _, m := range h.Members {
			disks[i] = append(disks[i], preflight.CheckDisk(ctx, h, m)...)
		}
	})
	for i, h := range inScope {
		names, found = append(names, h.Name), append(found, slices.Concat(preflight.Check(v.want, h), v.checkEtcdVersion(h), disks[i])...)
	}
	found = slices.Concat(found, preflight.CheckClocks(ctx, all, s.Settings.Forks), preflight.CheckNetwork(ctx, v.want, all))
	return found.Merged(), names, context.Cause(ctx)
}

// toCheck says of each reachable host what is yet to come on it. Nothing is on one that --limit leaves out.
func (v *view) toCheck(hosts []*host.Host) []*preflight.Host {
	var all []*preflight.Host
	for _, h := range hosts {
		want := v.want.Hosts[h.Name]
		if !h.Reachable() || want == nil {
			continue
		}
		c := &preflight.Host{Host: h, Want: want, Ports: v.source.Ports(v.want, h.Name)}
		for _, etcd := range v.want.Etcd {
			if m := etcd.Member(h.Name); m != nil {
				c.Members = append(c.Members, m)
			}
		}
		if k := v.want.Kubernetes; k != nil {
			c.IsNode, c.IsControlPlane = k.HasNode(h.Name), k.IsControlPlane(h.Name)
		}
		c.GetsMember = h.InScope && c.Members != nil && v.etcd.IsNewOn(h.Name)
		c.GetsKubelet = h.InScope && want.Node != nil && !h.RunsPods()
		c.JoinsCluster = h.InScope && c.IsNode && !controlplane.HasBegunToJoin(h)
		c.KeepsContainerd = (c.GetsKubelet || c.JoinsCluster) && want.Node.UsesContainerd() && !node.ManagesContainerd(h, want.Node)
		all = append(all, c)
	}
	return all
}

func (s *Session) lookForPreflight(ctx context.Context, hosts []*preflight.Host) error {
	errs := make([]error, len(hosts))
	tasks.Each(s.Settings.Forks, hosts, func(i int, h *preflight.Host) { errs[i] = h.Look(ctx, preflight.Query(h)) })
	return errors.Join(errs...)
}

func (v *view) checkEtcdVersion(h *preflight.Host) preflight.Findings {
	if !h.IsControlPlane || v.controlPlane.Exists() {
		return nil
	}
	return preflight.CheckEtcdVersion(v.want, h, v.want.Main().Members[0].Host.Version)
}

// observeNewHosts costs a cluster that has none no round trip.
func (s *Session) observeNewHosts(ctx context.Context, v *view, req request) error {
	if !req.checksHosts() {
		return nil
	}
	mayBeNew := slices.DeleteFunc(slices.Clone(s.hosts), func(h *host.Host) bool {
		return !h.Usable() || h.HasJoined() && (v.want.Main().Member(h.Name) == nil || !v.etcd.IsNewOn(h.Name))
	})
	return s.lookForPreflight(ctx, slices.DeleteFunc(v.toCheck(mayBeNew), func(h *preflight.Host) bool { return !h.IsNew() }))
}

// checksHosts does not hold for a repair, which nothing that can wait may stop.
func (r request) checksHosts() bool { return !r.SkipsPreflight && !r.recovering && !r.isTargeted() }

// checkNewHosts is the part of preflight that needs no more than a look, for the hosts on which this round creates something.
func checkNewHosts(r *round) error {
	if !r.checksHosts() || len(r.newNodes)+len(r.needKubelet) == 0 && !slices.ContainsFunc(r.hosts, r.getsMember) {
		return nil
	}
	var found preflight.Findings
	hosts := r.toCheck(r.hosts)
	for _, h := range hosts {
		h.GetsMember = h.GetsMember && r.Etcd
		h.JoinsCluster = h.JoinsCluster && slices.Contains(r.newNodes, h.Host)
		h.GetsKubelet = h.GetsKubelet && (h.JoinsCluster || slices.Contains(r.needKubelet, h.Host))
		if !h.JoinsCluster && !h.HasJoined() {
			h.IsNode, h.IsControlPlane = false, false
		}
		if !h.IsNew() {
			continue
		}
		if r.checked = hosts; !h.GetsKubelet && !h.JoinsCluster {
			h = h.WithoutKubelet()
		}
		found = append(found, slices.Concat(preflight.Check(r.want, h), r.checkEtcdVersion(h))...)
	}
	return heed(found, r.Warn)
}

// checkWaysToNewHosts is the rest of that quick part. It dials, so a dry run leaves it out.
func (s *Session) checkWaysToNewHosts(ctx context.Context, v *view, hosts []*preflight.Host) error {
	if s.isDryRun() || hosts == nil {
		return nil
	}
	clocks := make(chan preflight.Findings)
	go func() {
		clocks <- preflight.CheckClocks(ctx, slices.DeleteFunc(slices.Clone(hosts), func(h *preflight.Host) bool {
			return !h.IsNew() && h.Members == nil
		}), s.Settings.Forks)
	}()
	ways := preflight.CheckNetworkQuickly(ctx, v.want, hosts)
	for _, f := range (<-clocks).Merged() {
		s.Warn(f.String())
	}
	return heed(ways, s.Warn)
}

// ErrPreflight ends the error of a run that the checks of its new hosts have stopped.
var ErrPreflight = errors.New("`etcdspray preflight` checks more, and --skip-tags preflight goes on all the same")

func heed(found preflight.Findings, warn func(string)) error {
	found = found.Merged()
	for _, f := range found.Of(preflight.Warning) {
		warn(f.String())
	}
	var errs []error
	for _, f := range found.Of(preflight.Error) {
		errs = append(errs, errors.New(f.String()))
	}
	if errs == nil {
		return nil
	}
	return fmt.Errorf("%w\n%w", errors.Join(errs...), ErrPreflight)
}
