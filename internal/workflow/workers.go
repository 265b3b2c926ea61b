package workflow

import (
	"context"
	"reflect"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// workersWithCertificates lists the workers that have etcd certificates.
func (s *Session) workersWithCertificates() []string {
	if !s.offline.PKI.Workers {
		return nil
	}
	return s.workersInScope()
}

func (s *Session) workersInScope() []string {
	return slices.DeleteFunc(slices.Clone(s.Source.Roles().Workers), func(name string) bool { return !s.inScope(name) })
}

// withWorkers also looks at the workers that the cluster does not have, and gives those. Most others need not be contacted.
func (s *Session) withWorkers(ctx context.Context, v *view, t tolerance, willInit bool) (*view, []*host.Host, error) {
	workers := s.workersInScope()
	if len(workers) == 0 || !v.controlPlane.Exists() && !willInit {
		return v, nil, nil
	}
	nodes, listed := v.nodes(ctx)
	if !listed {
		return v, nil, nil
	}
	isNode := func(name string) bool { return slices.Contains(nodes, v.source.NodeName(name)) }
	absent := slices.DeleteFunc(slices.Clone(workers), isNode)
	// Another tool's workers are that tool's to add, and the rest are only compared, so none of them has to be up.
	needed := absent
	compared := slices.DeleteFunc(s.comparedWorkers(v, workers), func(name string) bool { return !isNode(name) })
	if v.controlPlane.IsForeign() {
		needed = nil
		compared = append(compared, absent...)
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

// comparedWorkers are all of them if each has a list of the control planes, or may need images from the bundle.
func (s *Session) comparedWorkers(v *view, workers []string) []string {
	k := v.want.Kubernetes
	if k.LocalLoadBalancer != nil || s.Store != nil && s.Store.Bundle != nil && (k.Network != nil || k.DNS != nil) {
		return slices.Clone(workers)
	}
	return s.distinctWorkers(workers)
}

// distinctWorkers picks a worker for each set of kubelet settings that no control plane has.
// One that is like a host which is looked at anyway would tell nothing new, and need not be contacted.
func (s *Session) distinctWorkers(workers []string) []string {
	offline, found := s.Source.Build(workers...)
	if found.Err() != nil {
		return nil
	}
	var picked []string
	known := slices.Clone(s.Source.Roles().ControlPlane)
	for _, name := range workers {
		n := offline.Hosts[name].Node
		if !slices.ContainsFunc(known, func(other string) bool {
			o := offline.Hosts[other].Node
			return reflect.DeepEqual(sharedSettings(n), sharedSettings(o))
		}) {
			picked = append(picked, name)
			known = append(known, name)
		}
	}
	return picked
}

// sharedSettings leaves out what is every node's own, such as its address.
func sharedSettings(n *spec.Node) spec.Node {
	kubelet := n.Kubelet
	kubelet.Settings = slices.DeleteFunc(slices.Clone(kubelet.Settings), func(s spec.Setting) bool { return s.Name == "address" })
	return spec.Node{Kubelet: kubelet, Containerd: n.Containerd, Sysctls: n.Sysctls, Patches: n.Patches}
}
