package etcd

import (
	"fmt"

	"github.com/etcdspray/etcdspray/internal/spec"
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
