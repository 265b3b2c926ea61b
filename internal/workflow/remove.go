package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
)

// leaver is a node that is to go. Each field is zero for what it does not have, or no longer has.
type leaver struct {
	// host is its name in the inventory.
	host   string
	node   kubeapi.Node
	member string
}

func (l leaver) String() string { return cmp.Or(l.host, l.node.Metadata.Name) }

// ErrNoSuchNode is in the error for a name that is neither a node's nor a host's.
var ErrNoSuchNode = errors.New("no node or host has that name")

var removalParts = Parts{Etcd: true, ControlPlane: true, Nodes: true}

// RemoveNode takes a node out of the cluster, with its etcd member. It works as if the inventory no longer listed that host.
// It reports whether the inventory does.
func (s *Session) RemoveNode(ctx context.Context, name string) (isListed bool, err error) {
	hostName := s.hostNamed(s.Source, name)
	roles := s.Source.Roles()
	if slices.Equal(roles.ControlPlane, []string{hostName}) {
		return false, fmt.Errorf("%s is the only control plane; add another first, or use `etcdspray reset`", hostName)
	}
	isListed = slices.Contains(slices.Concat(roles.ControlPlane, roles.Workers), hostName)
	if isListed {
		s.Source = s.Source.Without(hostName)
		offline, found := s.Source.Build()
		if err := found.Err(); err != nil {
			return false, err
		}
		if len(s.Source.Roles().Etcd) == 0 && len(roles.Etcd) > 0 {
			return false, fmt.Errorf("%s has the only etcd member; add another first, or use `etcdspray reset`", hostName)
		}
		s.offline = offline
	}
	next := func(ctx context.Context, first bool) (Proposal, error) {
		v, _, err := s.observeCluster(ctx, allowDown, removalParts)
		if err != nil {
			return Proposal{}, err
		}
		if _, isNode := v.nodes.Nodes[name]; first && !isNode && hostName == "" {
			known := strings.Join(slices.Sorted(maps.Keys(v.nodes.Nodes)), ", ")
			return Proposal{}, fmt.Errorf("%s: %w; the nodes are: %s", name, ErrNoSuchNode, known)
		}
		if listed := s.hostNamed(v.source, name); hostName == "" && v.want.Kubernetes.HasNode(listed) {
			return Proposal{}, fmt.Errorf("the node %s is on the host %s; name that", name, listed)
		}
		return s.planRemoval(ctx, v, []leaver{{host: hostName, node: v.nodes.Nodes[name]}})
	}
	return isListed, s.converge(ctx, next, next)
}

// hostNamed finds the inventory's host that has a name, or whose node has. It gives "" if there is none.
func (s *Session) hostNamed(source *resolve.Source, name string) string {
	hosts := s.Source.Inventory().Hosts()
	if slices.Contains(hosts, name) {
		return name
	}
	if i := slices.IndexFunc(hosts, func(h string) bool { return source.NodeName(h) == name }); i >= 0 {
		return hosts[i]
	}
	return ""
}

// unlistedNodes names those that are on none of the inventory's control planes and workers.
func (v *view) unlistedNodes() []string {
	if v.nodes == nil {
		return nil
	}
	unlisted := maps.Clone(v.nodes.Nodes)
	for _, name := range slices.Concat(v.source.Roles().ControlPlane, v.source.Roles().Workers) {
		delete(unlisted, v.source.NodeName(name))
	}
	return slices.Sorted(maps.Keys(unlisted))
}

// planRemoval looks at the leavers' hosts too. etcd loses one member in a round, so others that have one are left for the next.
func (s *Session) planRemoval(ctx context.Context, v *view, leavers []leaver) (Proposal, error) {
	if err := v.checkOurs(); err != nil {
		return Proposal{}, err
	}
	var unseen []string
	for _, l := range leavers {
		if l.host != "" && !s.formerMembers[l.host] {
			unseen, s.formerMembers[l.host] = append(unseen, l.host), true
		}
	}
	if unseen != nil || v.balancers == nil {
		err := s.connect(ctx, unseen, allowAnything)
		if err == nil {
			v, _, err = s.observeCluster(ctx, allowDown, removalParts)
		}
		if err != nil {
			return Proposal{}, err
		}
	}
	req := request{Change: Change{Parts: removalParts}}
	for _, l := range leavers {
		l = v.complete(l)
		if l.member == "" || req.Remove == "" {
			req.leavers, req.Remove = append(req.leavers, l), cmp.Or(req.Remove, l.member)
		}
	}
	return s.plan(v, req, removeStages)
}

// complete finds a leaver's node by its host, and its member by either.
func (v *view) complete(l leaver) leaver {
	if l.host != "" && l.node.Metadata.Name == "" {
		for _, name := range v.unlistedNodes() {
			if n := v.nodes.Nodes[name]; name == v.source.NodeName(l.host) || n.HasAddress(v.want.Hosts[l.host].Addresses...) {
				l.node = n
			}
		}
	}
	l.member = v.etcd.UnlistedMemberOn(v.want, l.host, v.addressesOf(l))
	return l
}

func (v *view) addressesOf(l leaver) []string {
	var all []string
	for _, a := range l.node.Status.Addresses {
		all = append(all, a.Address)
	}
	if h := v.want.Hosts[l.host]; h != nil {
		all = append(all, h.Addresses...)
	}
	return all
}
