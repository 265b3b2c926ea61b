package etcd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// PlanReset stops every member, and moves its data and certificates aside.
func (s *State) PlanReset(want *spec.Cluster, stamp string) (tasks.Plan, error) {
	s.Match(want)
	inside := slices.IndexFunc(s.main().sites, func(x *site) bool { return x.member != nil && x.host.InScope })
	outside := slices.IndexFunc(s.main().sites, func(x *site) bool { return x.member != nil && !x.host.InScope })
	if inside >= 0 && outside >= 0 {
		name := s.main().sites[inside].host.Name
		return nil, fmt.Errorf("%s is a member of a cluster that lives on outside --limit; use `etcdspray member remove %[1]s --yes` first", name)
	}
	for _, c := range s.clusters {
		if err := c.checkAllListed(); err != nil {
			return nil, err
		}
	}
	var wipes shutdown
	var certs []tasks.Task
	for _, h := range s.hosts {
		if !h.Usable() {
			continue
		}
		for _, site := range s.sitesOn(h) {
			if site.hasData || site.defined != nil || site.marked(founding) {
				wipes.add(site, site.wipeTask(stamp))
			}
		}
		certs = append(certs, certsAside(h, want.Hosts[h.Name], stamp, s.sitesOn(h))...)
	}
	plan := wipes.plan()
	plan.Add(certs...)
	return plan, nil
}

// checkAllListed keeps a reset from taking quorum away from a member that it leaves running.
// One that is dead, in a cluster that could not remove it, is no reason to refuse.
func (c *cluster) checkAllListed() error {
	left := c.find(func(m *member) bool { return c.siteOf(m) == nil && (m.status != nil || c.hasQuorum()) })
	if left == nil || !slices.ContainsFunc(c.sites, func(s *site) bool { return s.member != nil && s.host.InScope }) {
		return nil
	}
	return fmt.Errorf("%s is a member of %s, at %s, and the inventory does not list it; a reset would leave it without quorum, "+
		"so add its host to the inventory, or run `%s` first", left.label(), c.service.Name, strings.Join(left.PeerURLs, ","), fixRemove(left.label()))
}

// certsAside also lets a bootstrap host that has served found the next cluster.
func certsAside(h *host.Host, want *spec.Host, stamp string, sites []*site) []tasks.Task {
	var markers []string
	for file := range h.Files {
		if strings.HasPrefix(file, leavingPrefix) || file == labelFile {
			markers = append(markers, file)
		}
	}
	for _, site := range sites {
		if site.marked(retired) {
			markers = append(markers, site.marker(retired))
		}
	}
	found := certPaths(h, want)
	if len(found)+len(markers) == 0 {
		return nil
	}
	slices.Sort(markers)
	return []tasks.Task{h.Task("move etcd's certificates aside", h.Run(host.MoveAside(stamp, found...)), h.Remove(markers...))}
}

// certPaths lists where a host has etcd's certificates, in the layout of any type that it has run.
func certPaths(h *host.Host, want *spec.Host) []string {
	var all []string
	for _, paths := range []spec.Paths{h.Paths, want.Paths} {
		kubeadm := paths.Certs(spec.TypeKubeadm, h.Name)
		all = append(all, paths.EtcdCerts, kubeadm.Dir, kubeadm.Client.Cert, kubeadm.Client.Key)
	}
	return slices.DeleteFunc(all, func(path string) bool { return !h.Exists(path) })
}
