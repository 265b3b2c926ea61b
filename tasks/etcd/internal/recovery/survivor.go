package recovery

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Survivor is the member whose data the clusters are rebuilt from.
type Survivor struct {
	// Name is the member's or its host's.
	Name string
	// Services are the clusters to rebuild, as far as they have lost quorum.
	Services []spec.Service
	// DiscardNewer lets a survivor serve that is behind another member.
	DiscardNewer bool
}

// FromSurvivor makes a one-member cluster of a survivor's data. It tells who is ahead from what ReadWALs has found.
func FromSurvivor(want *spec.Cluster, observed *state.Etcd, request Request, survivor Survivor) (Recovery, error) {
	from := findHost(observed, survivor.Name)
	if from == nil || !from.Usable() || want.Main().Member(from.Name) == nil {
		return Recovery{}, fmt.Errorf("%s is no reachable member of the inventory; `etcdspray status` names the survivors", survivor.Name)
	}
	services := slices.DeleteFunc(slices.Clone(survivor.Services), func(service spec.Service) bool {
		c := observed.Cluster(service)
		return !c.Exists() || c.HasQuorum() && !c.On(from.Name).Has(instance.Restoring)
	})
	if len(services) == 0 {
		return Recovery{}, errors.New("the cluster has quorum, or no data at all; `etcdspray member replace` repairs one member, " +
			"and `etcdspray restore FILE` brings back a backup")
	}
	p := newPlanner(want, observed, request)
	for _, service := range services {
		r, err := p.newReplacement(service)
		if err == nil {
			err = r.planFromSurvivor(from, survivor.DiscardNewer)
		}
		if err != nil {
			return Recovery{}, err
		}
	}
	return p.result(), nil
}

func findHost(observed *state.Etcd, name string) *host.Host {
	for _, c := range observed.Clusters {
		if s := c.FindInstance(isNamed(name)); s != nil {
			return s.Host
		}
	}
	if s := observed.Main().On(name); s != nil {
		return s.Host
	}
	return nil
}

func (r *replacement) planFromSurvivor(from *host.Host, discardNewer bool) error {
	r.members = slices.DeleteFunc(slices.Clone(r.usable), func(m state.Member) bool { return m.Name != from.Name })
	m := r.members[0]
	s := m.Instance
	if !s.HasData {
		return fmt.Errorf("%s has no data of %s; `etcdspray status` names the survivors", from.Name, r.wanted.Name)
	}
	if err := cmp.Or(r.checkNewer(s, discardNewer), r.old.CheckLogin()); err != nil {
		return err
	}
	if err := r.prepareHosts(); err != nil {
		return err
	}
	binary, err := r.Binary(from, m.Want.Host)
	if err != nil {
		return err
	}
	source := script.Survivor{
		Name: m.Want.Name, DataDir: s.DataDir, Etcd: binary, Arch: m.Want.Host.Arch, Quota: state.QuotaFlag(m.Want.Settings),
	}
	r.Add(s.Task("check-room", "check the room for a copy of "+m.Want.Name, from.Run(source.CheckRoom())))

	restore := r.restoreFor(m, r.old.HighestRevision())
	restore.Flags = append(restore.Flags, "--skip-hash-check")
	rebuild := from.Run(s.MakeDataDir(m.Want), restore.FromSurvivor(source))
	r.planStop()
	r.replace.Add(s.Task("rebuild", "rebuild the data of "+m.Want.Name+" from a copy", rebuild))
	r.planSwap()
	return nil
}

// checkNewer refuses to drop writes that another member is known to have, and says where it could not look.
func (r *replacement) checkNewer(survivor *instance.State, discardNewer bool) error {
	if survivor.WAL == nil {
		if !r.old.HasQuorum() {
			r.Notef("the log of %s on %s cannot be read, so it is not known whether another member is ahead",
				r.wanted.Name, survivor.Host.Name)
		}
		return nil
	}
	ahead, index := r.furthestAhead(survivor)
	if ahead == "" {
		return nil
	}
	gap := fmt.Sprintf("%s is ahead of %s in %s, with the Raft index %d against %d",
		ahead, survivor.Host.Name, r.wanted.Name, index, survivor.WAL.Last.Index)
	if discardNewer {
		r.Notef("%s; those writes will be lost", gap)
		return nil
	}
	return fmt.Errorf("%s, so writes would be lost; use --from-member %s, or start it again, "+
		"or pass --discard-newer to give those writes up", gap, ahead)
}

// furthestAhead gives no name if nobody is known to have more of the log than the survivor.
func (r *replacement) furthestAhead(survivor *instance.State) (name string, index uint64) {
	furthest := survivor.WAL.Last
	for _, s := range r.old.Instances {
		switch {
		case s == survivor || !s.HasData:
		case s.WAL == nil:
			r.Notef("the log of %s on %s cannot be read, so it is not known whether it has newer writes", r.wanted.Name, s.Host.Name)
		case s.WAL.ClusterID != survivor.WAL.ClusterID:
			if !survivor.Has(instance.Restoring) {
				r.Notef("%s has the data of another cluster, %s, which is moved aside", s.Host.Name, client.Hex(s.WAL.ClusterID))
			}
		case s.WAL.LastWrite.Compare(furthest) > 0:
			name, furthest = s.Host.Name, s.WAL.LastWrite
		}
	}
	for _, m := range r.leftOut {
		switch {
		case m.Listed == nil || m.Listed.Status == nil:
			r.Notef("%s does not answer, so any writes that only it has will be lost", m.Name)
		case m.Listed.Status.RaftIndex > furthest.Index:
			name, furthest.Index = m.Name, m.Listed.Status.RaftIndex
		}
	}
	return name, furthest.Index
}
