package controlplane

import (
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// oldestMinor is the first Kubernetes whose kubelet and kubeadm take what the templates give them.
const oldestMinor = 26

// Newcomers picks the hosts that kubeadm has yet to run on: control planes if asked for, and the given workers.
func (p *Planner) Newcomers(controlPlane bool, workers []*host.Host) ([]*host.Host, error) {
	var hosts []*host.Host
	for _, s := range p.state.servers {
		if s.hasLostManifest() && !p.state.Exists() {
			p.warnf("%s has been a control plane, and has no %s; put that back, or run `etcdspray reset` to start anew", s.host.Name, s.pod.Manifest())
			return nil, nil
		}
		if controlPlane && s.host.Usable() && !s.established() {
			hosts = append(hosts, s.host)
		}
	}
	if p.state.Exists() || len(hosts) > 0 {
		hosts = append(hosts, workers...)
	}
	if p.state.IsForeign() && len(hosts) > 0 {
		p.warnf("another tool built this control plane, so it is left to that tool to add %s", hosts[0].Name)
		return nil, nil
	}
	hosts = slices.DeleteFunc(hosts, func(h *host.Host) bool {
		joined := node.HasJoined(h) && !h.Exists(unfinishedMarker)
		if joined {
			p.warnf("%s has a kubelet login, yet lacks its role in this cluster; `etcdspray reset --limit %[1]s` lets it join anew", h.Name)
		}
		return joined
	})
	if !p.state.Exists() && (len(hosts) == 0 || p.server(hosts[0]) == nil) {
		return nil, nil
	}
	return hosts, p.checkNewcomers(hosts)
}

func (p *Planner) checkNewcomers(hosts []*host.Host) error {
	var errs []error
	for _, h := range hosts {
		version := p.want.Kubernetes.Version
		if version.Minor < oldestMinor {
			return fmt.Errorf("kube_version is %s, and etcdspray runs kubeadm only from 1.%d on; use --tags etcd", version, oldestMinor)
		}
		if have := node.KubeadmVersion(h); !have.IsZero() && have.Minor != version.Minor {
			errs = append(errs, fmt.Errorf("%s has kubeadm %s, and kube_version is %s; make them agree", h.Name, have, version))
		}
		errs = append(errs, p.checkSkew(h))
		if port := p.want.Hosts[h.Name].Node.APIPort; p.server(h) != nil && h.Listens(port) && !h.Exists(unfinishedMarker) {
			errs = append(errs, fmt.Errorf("%s: port %d, which the API server needs, is taken; `ss -ltnp` there shows by what", h.Name, port))
		}
	}
	for _, s := range p.state.servers {
		if len(hosts) > 0 && !p.state.Exists() && !s.host.Reachable() {
			errs = append(errs, fmt.Errorf("%s cannot be reached, and may have a control plane already; no new one is founded without it", s.host.Name))
		}
	}
	return errors.Join(errs...)
}

// checkSkew keeps to Kubernetes' rules on versions. Its API servers are of one minor, and no kubelet is newer or far older.
func (p *Planner) checkSkew(h *host.Host) error {
	const oldestKubelet = 3
	wanted, oldest := p.want.Hosts[h.Name].Node.Version, p.want.Kubernetes.Version
	for i, s := range p.state.established() {
		if v, err := spec.ParseVersion(artifact.ParseImage(s.manifest.image).Tag); err == nil && (i == 0 || v.Compare(oldest) < 0) {
			oldest = v
		}
	}
	switch installed := node.KubeletVersion(h); {
	case wanted.Compare(oldest) > 0:
		return fmt.Errorf("%s cannot join with kube_version %s: a kubelet is never newer than its API server, which runs %s; "+
			"set kube_version to that", h.Name, wanted, oldest)
	case installed.Minor > oldest.Minor:
		return fmt.Errorf("%s has the kubelet %s installed, and a kubelet is never newer than its API server, which runs %s; "+
			"replace or remove it", h.Name, installed, oldest)
	case oldest.Minor-wanted.Minor > oldestKubelet || p.server(h) != nil && wanted.Minor != oldest.Minor:
		return fmt.Errorf("%s cannot join with kube_version %s, which is too old for API servers that run %s; set kube_version to that",
			h.Name, wanted, oldest)
	}
	return nil
}

func (p *Planner) server(h *host.Host) *server {
	if i := slices.IndexFunc(p.state.servers, func(s *server) bool { return s.host == h }); i >= 0 {
		return p.state.servers[i]
	}
	return nil
}

// Grow founds the control plane if there is none, and joins the other newcomers side by side.
// kubeadm touches no etcd member here, so control planes need not take turns.
func (p *Planner) Grow(newcomers []*host.Host, storage spec.Storage) (tasks.Plan, error) {
	if len(newcomers) == 0 {
		return nil, nil
	}
	var plan tasks.Plan
	g := &growth{Planner: p, storage: storage, endpoint: p.want.Kubernetes.LoadBalancer}
	if g.sponsor = p.sponsor(); g.sponsor == nil {
		// A first attempt has made keys, which the next must keep.
		i := max(0, slices.IndexFunc(newcomers, func(h *host.Host) bool { return h.Exists(unfinishedMarker) && p.server(h) != nil }))
		g.sponsor, newcomers = newcomers[i], slices.Delete(slices.Clone(newcomers), i, i+1)
	}
	if known := endpointIn(p.clusterConfig); known != "" {
		g.endpoint = known
	} else if g.endpoint == "" {
		g.endpoint = p.want.Hosts[g.sponsor.Name].Node.APIEndpoint()
	}
	if !p.state.Exists() {
		task, err := g.initTask()
		if err != nil {
			return nil, err
		}
		plan.Add(task)
	}
	if len(newcomers) == 0 {
		return plan, nil
	}
	joins := make([]tasks.Task, len(newcomers))
	for i, h := range newcomers {
		var err error
		if joins[i], err = g.joinTask(h); err != nil {
			return nil, err
		}
	}
	invite := g.sponsor.Task("create a join token", g.invite)
	invite.Finally = g.deleteToken
	plan.Add(invite)
	plan.Add(joins...)
	plan.Add(g.sponsor.Task("delete the join token", g.deleteToken))
	return plan, nil
}

// sponsor is the control plane that lets newcomers in, a ready one if possible.
func (p *Planner) sponsor() *host.Host {
	var sponsor *host.Host
	for _, s := range p.state.established() {
		if s.ready {
			return s.host
		}
		sponsor = s.host
	}
	return sponsor
}
