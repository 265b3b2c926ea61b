package workflow

import (
	"context"
	"reflect"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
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

// observeWorkers also looks at the workers, and gives those that have yet to join. Only they must be as reachable as t says.
func (s *Session) observeWorkers(ctx context.Context, v *view, t tolerance, willInit bool) ([]*host.Host, error) {
	workers := s.workersInScope()
	if len(workers) == 0 || !v.controlPlane.Exists() && !willInit {
		return nil, nil
	}
	if v.observeNodes(ctx); v.nodesErr != nil {
		v.unseen = append(v.unseen, "the workers are left as they are, since "+v.nodesErr.Error())
		return nil, nil //nolint:nilerr // etcd must be repairable while the API is down.
	}
	needed := slices.DeleteFunc(slices.Clone(workers), v.isNode)
	// Another tool's workers are that tool's to add, and the rest are only compared, so none of them has to be up.
	if v.controlPlane.IsForeign() && !s.adopts {
		needed, workers = nil, spec.Unique(needed, s.distinctWorkers(workers))
	}
	if err := s.observeMore(ctx, v, t, needed, workers); err != nil {
		return nil, err
	}
	// A node that is named after its host's own name is known only now.
	return slices.DeleteFunc(s.hostsOf(workers), func(h *host.Host) bool {
		return !h.Usable() || v.isNode(h.Name) && controlplane.IsJoined(h)
	}), nil
}

// observeMore adds workers to a view. The others may be down, whatever t says.
func (s *Session) observeMore(ctx context.Context, v *view, t tolerance, needed, others []string) error {
	contacted := len(s.hosts)
	err := s.connect(ctx, needed, t)
	if err == nil {
		err = s.connect(ctx, others, allowAnything)
	}
	if err != nil || len(s.hosts) == contacted {
		return err
	}
	if err := s.look(ctx, s.hosts[contacted:]); err != nil {
		return err
	}
	return s.resolve(ctx, v)
}

// nodeOf is zero for a host that the cluster does not have.
func (v *view) nodeOf(hostName string) kubeapi.Node {
	if v.nodes == nil {
		return kubeapi.Node{}
	}
	return v.nodes.Nodes[v.source.NodeName(hostName)]
}

func (v *view) isNode(hostName string) bool { return v.nodeOf(hostName).Metadata.Name != "" }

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
