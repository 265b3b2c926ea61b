package etcd

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// CheckLabel refuses hosts that carry another label than the inventory.
func (s *State) CheckLabel(want *spec.Cluster) error { return s.etcd.CheckLabel(want) }

// CheckRemoved fails while a cluster still has the member that a name, an ID or a host stood for.
func (s *State) CheckRemoved(want *spec.Cluster, name string) error {
	_, matched := state.Match(want, s.etcd)
	for _, c := range matched.Clusters {
		if m := c.Named(name); m != nil {
			return fmt.Errorf("%s is still a member of %s", m, c.Service.Name)
		}
	}
	return nil
}

// CheckVoters fails unless each cluster has a healthy voter on each of these hosts.
func (s *State) CheckVoters(want *spec.Cluster, hosts []string) error {
	_, matched := state.Match(want, s.etcd)
	for _, c := range matched.Clusters[:len(want.Etcd)] {
		for _, name := range hosts {
			if c.HasQuorum() && !c.Named(name).Healthy() {
				return fmt.Errorf("%s has no healthy member of %s; see `etcdspray status`", name, c.Service.Name)
			}
		}
	}
	return nil
}

// CheckDefragmented fails while a cluster still takes no writes for lack of room.
func (s *State) CheckDefragmented(want *spec.Cluster) error {
	for _, c := range s.etcd.Clusters[:len(want.Etcd)] {
		if c.HasAlarm(client.NoSpace) {
			return fmt.Errorf("%s still has the alarm NOSPACE on; see `etcdspray status`", c.Service.Name)
		}
	}
	return nil
}

// CheckHealthy fails unless each cluster has every member healthy, and takes writes.
func (s *State) CheckHealthy(want *spec.Cluster) error {
	for _, c := range s.etcd.Clusters[:len(want.Etcd)] {
		if voters, healthy := c.Count(); voters == 0 || healthy < voters {
			return fmt.Errorf("only %d of the %d members of %s are healthy; see `etcdspray status`", healthy, voters, c.Service.Name)
		}
	}
	return s.CheckDefragmented(want)
}

// UnlistedMemberOn names the member that the inventory does not ask for, and that is on a host or at one of some addresses.
// It gives the host if that has a removal to finish, and otherwise "".
func (s *State) UnlistedMemberOn(want *spec.Cluster, hostName string, addresses []string) string {
	_, matched := state.Match(want, s.etcd)
	isThere := func(peerURL string) bool {
		u, err := url.Parse(peerURL)
		return err == nil && slices.Contains(addresses, u.Hostname())
	}
	for i, wanted := range want.Etcd {
		c := matched.Clusters[i]
		for _, m := range c.Members {
			isOnIt := hostName != "" && m == c.Named(hostName) || slices.ContainsFunc(m.PeerURLs, isThere)
			if isOnIt && slices.Contains(c.Unlisted(wanted), m.String()) {
				return strings.TrimSuffix(m.String(), wanted.MemberSuffix)
			}
		}
	}
	if slices.Contains(s.UnfinishedRemovals(), hostName) {
		return hostName
	}
	return ""
}

// Protect gives what to do before and after another component's change that may restart the members on a host.
func (s *State) Protect(want *spec.Cluster, hostName string, allowDowntime bool) (before, after tasks.Action, err error) {
	_, matched := state.Match(want, s.etcd)
	for _, c := range matched.Clusters[:len(want.Etcd)] {
		m := c.Named(hostName)
		if m == nil {
			continue
		}
		// Whether enough of the others are healthy is asked when it is the host's turn.
		if voters, _ := c.Count(); voters-1 >= client.Quorum(voters) && !allowDowntime {
			before = tasks.Sequence(before, c.Client().CheckCanStop(m.ID))
		} else if !allowDowntime {
			return nil, nil, fmt.Errorf("the change on %s restarts its member of %s, which would cost quorum; add members, or %w",
				hostName, c.Service.Name, ErrDowntime)
		}
		before = tasks.Sequence(before, c.Client().MoveLeaderOff(m.ID))
		after = tasks.Sequence(after, c.Client().AwaitHealth(m.PeerURLs, client.StartTimeout))
	}
	return before, after, nil
}
