package workflow

import (
	"context"
	"errors"
	"slices"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/etcd"
	"github.com/etcdspray/etcdspray/tasks/node"
)

// view is the hosts at one moment, and the cluster that the inventory asks for in their light.
type view struct {
	source       *resolve.Source
	want         *spec.Cluster
	etcd         *etcd.State
	controlPlane *controlplane.State
	// unseen says what could not be looked at, beside hosts.
	unseen []string
}

// observe connects to the core hosts and to any more, and looks at all that are connected.
func (s *Session) observe(ctx context.Context, t tolerance, more ...string) (*view, error) {
	if err := s.connect(ctx, slices.Concat(s.Source.Roles().Core(), more), t); err != nil {
		return nil, err
	}
	observed := resolve.Observed{Facts: map[string]*spec.Facts{}}
	for _, h := range s.hosts {
		observed.Facts[h.Name] = h.Facts
	}
	if err := s.look(ctx, s.Source.With(observed)); err != nil {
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
	observed.Running = s.running(v)
	v.source = s.Source.With(observed)
	var found rules.Findings
	if v.want, found = v.source.Build(s.others()...); found.Err() != nil || s.reportsOnly {
		return v, found.Err()
	}
	return v, v.etcd.CheckLabel(v.want)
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
func (s *Session) look(ctx context.Context, source *resolve.Source) error {
	errs := make([]error, len(s.hosts))
	tasks.Each(s.Settings.Forks, s.hosts, func(i int, h *host.Host) {
		if h.Paths, errs[i] = source.Paths(h.Name); errs[i] == nil && h.Reachable() {
			h.Snapshot = host.Snapshot{}
			errs[i] = h.Look(ctx, s.queries(h)...)
			if errs[i] != nil && s.reportsOnly {
				h.Snapshot, h.Err, errs[i] = host.Snapshot{}, errs[i], nil
			}
		}
	})
	return errors.Join(errs...)
}

func (s *Session) queries(h *host.Host) []host.Query {
	roles := s.Source.Roles()
	if !slices.Contains(roles.Core(), h.Name) && !s.formerMembers[h.Name] {
		return []host.Query{node.Query(), etcd.ClientQuery(h), controlplane.NodeQuery()}
	}
	queries := append(etcd.Query(h, s.offline.Type), node.Query(), controlplane.NodeQuery())
	if slices.Contains(roles.ControlPlane, h.Name) {
		queries = append(queries, controlplane.Query(h)...)
	}
	return queries
}

func (s *Session) running(v *view) spec.Running {
	running := v.etcd.Running()
	v.controlPlane.Describe(&running)
	running.OnlyContainerd = map[string]bool{}
	for _, h := range s.hosts {
		running.OnlyContainerd[h.Name] = node.Serves(h, spec.ContainerdSocket) && !node.Serves(h, spec.CRISockets()["docker"])
	}
	return running
}

// validate checks the inventory against the live cluster, and warns of what is not an error.
func (s *Session) validate(v *view, transition rules.Transition) error {
	checks := s.Checks
	transition.Unlisted = v.etcd.Match(v.want)
	checks.Transition = &transition
	_, found := v.source.Validate(checks)
	for _, f := range found.Of(deprecations.Warning) {
		s.Warn(rules.Describe(f))
	}
	return found.Err()
}

// certificateHolders lists the workers that have etcd certificates.
func (s *Session) certificateHolders() []string {
	if !s.offline.PKI.Workers {
		return nil
	}
	return s.workersInScope()
}

func (s *Session) workersInScope() []string {
	return slices.DeleteFunc(slices.Clone(s.Source.Roles().Workers), func(name string) bool { return !s.inScope(name) })
}

// withWorkers also looks at the workers that the cluster does not have, and gives those. Most others need not be contacted.
func (s *Session) withWorkers(ctx context.Context, v *view, t tolerance, willFound bool) (*view, []*host.Host, error) {
	workers := s.workersInScope()
	if len(workers) == 0 || !v.controlPlane.Exists() && !willFound {
		return v, nil, nil
	}
	nodes, listed := v.nodes(ctx)
	if !listed {
		return v, nil, nil
	}
	isNode := func(name string) bool { return slices.Contains(nodes, v.source.NodeName(name)) }
	absent := slices.DeleteFunc(slices.Clone(workers), isNode)
	// Another tool's workers are that tool's to add, and the rest are only compared, so none of them has to be up.
	needed, compared := absent, slices.DeleteFunc(s.distinctWorkers(workers), func(name string) bool { return !isNode(name) })
	if v.controlPlane.IsForeign() {
		needed, compared = nil, append(compared, absent...)
	}
	contacted := len(s.hosts)
	err := s.connect(ctx, needed, t)
	if err == nil {
		err = s.connect(ctx, compared, allowAnything)
	}
	if err == nil && len(s.hosts) > contacted {
		v, err = s.observe(ctx, t)
	}
	if err != nil {
		return nil, nil, err
	}
	// A node that is named after its host's own name is known only now.
	return v, slices.DeleteFunc(s.hostsOf(slices.DeleteFunc(absent, isNode)), func(h *host.Host) bool { return !h.Usable() }), nil
}

// nodes lists the cluster's nodes, or notes why it cannot.
func (v *view) nodes(ctx context.Context) (names []string, listed bool) {
	if !v.controlPlane.Exists() {
		return nil, true
	}
	names, err := v.controlPlane.Nodes(ctx)
	if err != nil {
		v.unseen = append(v.unseen, "the workers are left as they are, since the cluster's nodes cannot be listed: "+err.Error())
	}
	return names, err == nil
}
