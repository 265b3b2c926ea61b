package workflow

import (
	"context"
	"errors"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/etcd"
	"github.com/etcdspray/etcdspray/tasks/loadbalancer"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// view is the hosts at one moment, and the cluster that the inventory asks for in their light.
type view struct {
	source       *resolve.Source
	want         *spec.Cluster
	etcd         *etcd.State
	controlPlane *controlplane.State
	// The fields below are nil until observeKubernetes has looked, and where it has had no reason or no means to.
	nodes           *node.State
	kubeProxy       *addons.KubeProxy
	balancers       *loadbalancer.State
	addons          *addons.State
	localKubeconfig []byte
	// nodesErr and addonsErr are why those could not be seen.
	nodesErr, addonsErr error
	// unseen says what could not be looked at, beside hosts.
	unseen []string
}

// observe connects to the core hosts and to any more, and looks at all that are connected.
func (s *Session) observe(ctx context.Context, t tolerance, more ...string) (*view, error) {
	if err := s.connect(ctx, slices.Concat(s.Source.Roles().Core(), more), t); err != nil {
		return nil, err
	}
	if err := s.look(ctx, s.hosts); err != nil {
		return nil, err
	}
	v := &view{}
	var err error
	if v.controlPlane, err = controlplane.Observe(ctx, s.hostsOf(s.Source.Roles().ControlPlane)); err != nil {
		return nil, err
	}
	options := etcd.ObserveOptions{Timeout: s.loginTimeout * 2 / 5, Login: s.offline.Login, Wired: v.controlPlane.Wired()}
	for _, m := range s.offline.Main().Members {
		options.Members = append(options.Members, m.Host.Name)
	}
	if v.etcd, err = etcd.ObserveWith(ctx, s.hosts, options); err != nil {
		return nil, err
	}
	if err := s.resolve(ctx, v); err != nil || s.reportsOnly {
		return v, err
	}
	return v, v.etcd.CheckLabel(v.want)
}

func (s *Session) facts() resolve.Observed {
	observed := resolve.Observed{Facts: map[string]*spec.Facts{}, Upgrades: s.upgrades}
	for _, h := range s.hosts {
		observed.Facts[h.Name] = h.Facts
	}
	return observed
}

// resolve builds the cluster that the inventory asks for, in the light of all hosts that have been looked at.
func (s *Session) resolve(ctx context.Context, v *view) (err error) {
	observed := s.facts()
	if observed.Running, err = s.running(ctx, v); err != nil {
		return err
	}
	v.source = s.Source.With(observed)
	want, found := v.source.Build(s.others()...)
	if err := found.Err(); err != nil {
		return err
	}
	v.want = v.etcd.WithInherited(want)
	return nil
}

func (s *Session) hostsOf(names []string) []*host.Host {
	hosts := make([]*host.Host, len(names))
	for i, name := range names {
		hosts[i] = s.host(name)
	}
	return hosts
}

// others lists the contacted hosts beyond the core.
func (s *Session) others() []string {
	var names []string
	for _, h := range s.hosts[len(s.Source.Roles().Core()):] {
		names = append(names, h.Name)
	}
	return names
}

// look asks each host everything at once.
func (s *Session) look(ctx context.Context, hosts []*host.Host) error {
	source, errs := s.Source.With(s.facts()), make([]error, len(hosts))
	tasks.Each(s.Settings.Forks, hosts, func(i int, h *host.Host) {
		if h.Paths, errs[i] = source.Paths(h.Name); errs[i] == nil && h.Reachable() {
			h.Snapshot = host.Snapshot{}
			errs[i] = h.Look(ctx, s.queries(h)...)
			if errs[i] != nil && s.reportsOnly {
				h.Snapshot = host.Snapshot{}
				h.Err, errs[i] = errs[i], nil
			}
		}
	})
	return errors.Join(errs...)
}

func (s *Session) queries(h *host.Host) []host.Query {
	roles := s.Source.Roles()
	queries := []host.Query{node.Query(), controlplane.NodeQuery()}
	if len(roles.ControlPlane) > 0 {
		queries = append(queries, loadbalancer.Query(h))
	}
	if !slices.Contains(roles.Core(), h.Name) && !s.formerMembers[h.Name] {
		return append(queries, etcd.ClientQuery(h))
	}
	queries = append(queries, etcd.Query(h, s.offline.Type)...)
	if slices.Contains(roles.ControlPlane, h.Name) || len(roles.ControlPlane) > 0 && s.formerMembers[h.Name] {
		queries = append(queries, controlplane.Query(h)...)
	}
	return queries
}

func (s *Session) running(ctx context.Context, v *view) (spec.Running, error) {
	running := v.etcd.Running()
	v.controlPlane.Describe(&running)
	running.OnlyContainerd, running.NodeNames = map[string]bool{}, map[string]string{}
	for _, h := range s.hosts {
		running.NodeNames[h.Name] = h.NodeName()
		running.OnlyContainerd[h.Name] = node.Serves(h, spec.ContainerdSocket) && !node.Serves(h, spec.CRISockets()["docker"])
	}
	if running.HasControlPlane || len(s.Source.Roles().ControlPlane) == 0 {
		return running, nil
	}
	// After a restore onto new hosts, etcd alone knows where the cluster has its DNS.
	kubeletConfig, err := v.etcd.First(ctx, controlplane.KubeletConfigKey)
	running.ClusterDNS = controlplane.ClusterDNSIn(kubeletConfig)
	if s.reportsOnly {
		err = nil
	}
	return running, err
}
