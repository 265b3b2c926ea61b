package etcd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// PlanRecovery makes a one-member cluster of a survivor's data, for each of the services that has lost quorum.
func (s *State) PlanRecovery(want *spec.Cluster, opts Options, services []spec.Service, survivor string) (Result, error) {
	p := s.newPlanner(want, opts)
	from := s.findSurvivor(survivor)
	if from == nil || !from.Usable() || want.Main().Member(from.Name) == nil {
		return Result{}, fmt.Errorf("%s is no member of the inventory that is in reach; `etcdspray status` names the survivors", survivor)
	}
	services = slices.DeleteFunc(slices.Clone(services), func(service spec.Service) bool {
		c := s.cluster(service)
		voters, healthy := c.count(nil)
		return !c.exists() || healthy >= quorum(voters) && !c.site(from.Name).marked(restoring)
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
	if ahead := r.furthestAhead(); ahead != nil && ahead != o.site && o.site.status != nil && ahead.status.RaftIndex > o.site.status.RaftIndex {
		p.warnf("%s is further ahead than %s in %s, so its last writes will be lost", ahead.host.Name, from.Name, service.Name)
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
	r.planStop()
	p.Plan.Add(from.Task("rebuild the data of "+o.want.Name+" from a copy", from.Run(
		scratchScript(o.want, 0)+extractScript(o.site, o.want, program)+r.unpackScript(o.want, r.highestRevision()))))
	r.planSwap(launches)
	return nil
}

// extractScript gets a snapshot from a stopped member without touching its data. A copy runs alone
// for a moment, on loopback, so that what is only in its log is replayed too.
func extractScript(s *site, m *spec.Member, program string) string {
	certs, address := m.Host.Certs, fmt.Sprint("127.0.0.1:", m.Ports.Client)
	server := host.Words(program, "--force-new-cluster", "--name", m.Name,
		"--listen-client-urls", "https://"+address, "--advertise-client-urls", "https://"+address,
		"--listen-peer-urls", spec.URL("127.0.0.1", m.Ports.Peer),
		"--cert-file", certs.Server.Cert, "--key-file", certs.Server.Key, "--trusted-ca-file", certs.CA.Cert, "--client-cert-auth",
		"--peer-cert-file", certs.Peer.Cert, "--peer-key-file", certs.Peer.Key, "--peer-trusted-ca-file", certs.CA.Cert, "--peer-client-cert-auth")
	client := etcdctl(address, certs.CA.Cert, certs.Admin)
	return host.Sh(`mkdir -m 700 "$work/copy"; cp -a %s/member "$work/copy/"`+"\n", s.dataDir) +
		host.Sh("ETCD_UNSUPPORTED_ARCH=%s ", m.Host.Arch) + `timeout 900 ` + server + `--data-dir "$work/copy" >"$work/log" 2>&1 &
copy=$!
until ` + client + `--dial-timeout 1s get health >/dev/null 2>&1; do
  kill -0 $copy 2>/dev/null || { tail -n 3 "$work/log" >&2; exit 1; }
done
` + client + `snapshot save "$work/snapshot.db" >/dev/null || { kill $copy; exit 1; }
kill $copy; wait $copy || :
rm -r "$work/copy"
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
