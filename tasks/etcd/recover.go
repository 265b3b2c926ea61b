package etcd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// PlanRecovery makes a one-member cluster of a survivor's data, for each of the services that has lost quorum.
// It tells who is ahead from what ReadLogs has found.
func (s *State) PlanRecovery(want *spec.Cluster, opts Options, services []spec.Service, survivor string) (Result, error) {
	p := s.newPlanner(want, opts)
	from := s.findSurvivor(survivor)
	if from == nil || !from.Usable() || want.Main().Member(from.Name) == nil {
		return Result{}, fmt.Errorf("%s is no member of the inventory that is in reach; `etcdspray status` names the survivors", survivor)
	}
	services = slices.DeleteFunc(slices.Clone(services), func(service spec.Service) bool {
		c := s.cluster(service)
		return !c.exists() || c.hasQuorum() && !c.site(from.Name).marked(restoring)
	})
	if len(services) == 0 {
		return Result{}, errors.New("the cluster has quorum, or no data at all; `etcdspray member replace` mends one member, and `etcdspray restore FILE` brings back a backup")
	}
	p.Plan = p.Clients.Stop()
	for _, service := range services {
		if err := p.planRecovery(service, from); err != nil {
			return Result{}, err
		}
	}
	return p.result(), nil
}

func (s *State) findSurvivor(name string) *host.Host {
	for _, c := range s.clusters {
		for _, site := range c.sites {
			if site.settings()["name"] == name {
				return site.host
			}
		}
	}
	if site := s.main().site(name); site != nil {
		return site.host
	}
	return nil
}

func (p *planner) planRecovery(service spec.Service, from *host.Host) error {
	r, err := p.newRestoration(service)
	if err != nil {
		return err
	}
	r.aim(r.board.where(func(x *seat) bool { return r.occupants[x].site == r.site(from.Name) }))
	o := r.occupants[r.targets[0]]
	if !o.site.hasData {
		return fmt.Errorf("%s has no data of %s", from.Name, service.Name)
	}
	if err := cmp.Or(r.checkNewer(o.site), r.checkLogin()); err != nil {
		return err
	}
	launches, err := r.prepare(r.holdersInReach())
	if err != nil {
		return err
	}
	program := from.Paths.Program("etcd")
	if installedVersion(from, "etcd") != o.want.Host.Version {
		program = stagedBinary(from, o.want.Host.Version)
	}
	// A member in a container has no binary on its host, and the copy is not to run in its place.
	if o.want.Host.Type != spec.TypeHost && p.first("binary", from) {
		staging, err := p.stageBinary(from, o.want.Host)
		if err != nil {
			return err
		}
		p.setup, program = append(p.setup, staging), stagedBinary(from, o.want.Host.Version)
	}
	// The copy and the restored database are there at the same time.
	room := host.Sh("size=$(du -skL %s/member | cut -f 1)\n", o.site.dataDir) + needScript(`"$data"`, fmt.Sprintf("$((2 * size + %d))", walSize/1024))
	p.setup = append(p.setup, from.Task("check the room for a copy of "+o.want.Name, from.Run(besideScript(o.site.dataDir)+room)))
	r.planStop()
	p.Plan.Add(from.Task("rebuild the data of "+o.want.Name+" from a copy", from.Run(
		o.site.scratchScript(o.want)+room+extractScript(o.site, o.want, program)+r.unpackScript(o, r.highestRevision(), "--skip-hash-check"))))
	r.planSwap(launches)
	return nil
}

// checkNewer refuses to drop writes that another member is known to have, and says where it could not look.
func (r *restoration) checkNewer(survivor *site) error {
	ahead, by := r.aheadOf(survivor)
	switch {
	case ahead == "":
		return nil
	case r.DiscardNewer:
		r.notef("%s is ahead of %s in %s, %s; those writes will be lost", ahead, survivor.host.Name, r.service.Name, by)
		return nil
	}
	return fmt.Errorf("%s is ahead of %s in %s, %s, so writes would be lost; use --from-member %[1]s, or start it again, "+
		"or pass --discard-newer to give those writes up", ahead, survivor.host.Name, r.service.Name, by)
}

func (r *restoration) aheadOf(survivor *site) (name, by string) {
	own := survivor.wal
	if own == nil {
		if !r.hasQuorum() {
			r.notef("the log of %s on %s cannot be read, so it is not known whether another member is ahead", r.service.Name, survivor.host.Name)
		}
		return "", ""
	}
	furthest := own.last
	for _, s := range r.sites {
		switch {
		case s == survivor || !s.hasData:
		case s.wal == nil:
			r.notef("the log of %s on %s cannot be read, so it is not known whether it has newer writes", r.service.Name, s.host.Name)
		case s.wal.clusterID != own.clusterID:
			if !survivor.marked(restoring) {
				r.notef("%s has the data of another cluster, %s, which is moved aside", s.host.Name, hexID(s.wal.clusterID))
			}
		case s.wal.lastWrite.compare(furthest) > 0:
			name, furthest = s.host.Name, s.wal.lastWrite
		}
	}
	for _, x := range r.leftOut {
		switch m := r.occupants[x].member; {
		case m == nil || m.status == nil:
			r.notef("%s does not answer, so any writes that only it has will be lost", x.name)
		case m.status.RaftIndex > furthest.index:
			name, furthest.index = x.name, m.status.RaftIndex
		}
	}
	return name, fmt.Sprintf("with the Raft index %d against %d", furthest.index, own.last.index)
}

// extractScript gets the database of a stopped member without touching its data. A copy runs alone for a moment,
// so that what is only in its log is replayed too. It listens on sockets in its own directory, which no client can reach.
func extractScript(s *site, m *spec.Member, program string) string {
	server := host.Words(program, "--force-new-cluster", "--name", m.Name, "--data-dir", "copy",
		"--quota-backend-bytes", fmt.Sprint(quotaIn(m.Settings)),
		"--listen-client-urls", "unix://client:0", "--advertise-client-urls", "unix://client:0", "--listen-peer-urls", "unix://peer:0")
	return host.Sh(`cd "$work"; mkdir -m 700 copy; cp -RL %s/member copy/
ETCD_UNSUPPORTED_ARCH=%s timeout 3600 `, s.dataDir, m.Host.Arch) + server + `>log 2>&1 &
copy=$!
until grep -qs 'ready to serve client requests' log; do
  kill -0 $copy 2>/dev/null || { tail -n 3 log >&2; exit 1; }
  sleep 0.1
done
kill $copy; wait $copy || :
mv copy/member/snap/db snapshot.db; rm -r copy
`
}

// furthestAhead is the member that answers and has the most of the log, or nil.
func (c *cluster) furthestAhead() *site {
	var ahead *site
	for _, s := range c.sites {
		if s.status != nil && !c.isStranger(s) && (ahead == nil || s.status.RaftIndex > ahead.status.RaftIndex) {
			ahead = s
		}
	}
	return ahead
}
