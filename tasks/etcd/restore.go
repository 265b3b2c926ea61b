package etcd

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// revisionBump lifts a restored cluster past every revision that a client has seen: a week at 1500 writes a second.
const revisionBump = 1_000_000_000

// restoration replaces a cluster by a new one that starts from a snapshot.
type restoration struct {
	*rollout
	// targets make up the new cluster.
	targets []*seat
	start   spec.Start
	// leftOut are the members and the hosts that this run cannot stop.
	leftOut []*seat
	// token sets the new cluster's IDs apart from the old one's, so that a member which missed the restore is refused.
	token string
}

func (p *planner) newRestoration(service spec.Service) (*restoration, error) {
	i := slices.Index(spec.Services, service)
	if i >= len(p.want.Etcd) {
		return nil, errors.New("etcd_events_cluster_enabled is off")
	}
	r := &restoration{rollout: p.newRollout(p.state.clusters[i], p.want.Etcd[i]), token: service.Token + "-" + rand.Text()}
	if err := r.checkMounts(r.wanted, ""); err != nil {
		return nil, err
	}
	r.setBoard(target{})
	for _, x := range r.board.seats {
		o := r.occupants[x]
		if o.site != nil && x.usable {
			p.discards[x.name] = true
		} else if o.member != nil || o.want != nil {
			r.leftOut = append(r.leftOut, x)
			p.warnf("%s cannot be reached, and keeps the old data; its etcd must stay off until `%s` has made it a fresh member",
				x.name, fixReplace(x.name))
		}
	}
	return r, nil
}

func (r *restoration) aim(targets []*seat) {
	r.targets, r.start = targets, spec.Start{Existing: true}
	for _, x := range targets {
		m := r.occupants[x].want
		r.start.Peers = append(r.start.Peers, spec.Peer{Name: m.Name, URLs: m.PeerURLs})
	}
}

// PlanRestore restores a verified snapshot on every member in reach. ca, which may be empty, serves if no host has one.
func (s *State) PlanRestore(want *spec.Cluster, opts Options, service spec.Service, b backup.Backup, ca pki.Pair) (Result, error) {
	p := s.newPlanner(want, opts)
	r, err := p.newRestoration(service)
	if err != nil {
		return Result{}, err
	}
	r.aim(r.board.where(func(x *seat) bool { return x.usable && slices.Contains(r.wanted.Founders(), r.occupants[x].want) }))
	if len(r.targets) == 0 {
		return Result{}, errors.New("none of the inventory's members is in reach")
	}
	if err := cmp.Or(r.checkBackup(b), r.checkLeftOut()); err != nil {
		return Result{}, err
	}
	r.describeBackup(b)
	if p.trust.signer == nil && len(ca.Key) > 0 {
		if err := p.adoptCA(ca); err != nil {
			return Result{}, err
		}
	}
	launches, err := r.prepare(r.holdersInReach())
	if err != nil {
		return Result{}, err
	}
	var unpack []tasks.Task
	for _, x := range r.targets {
		o := r.occupants[x]
		script := o.site.scratchScript(o.want) + roomScript(`"$data"`, 3*b.Size+walSize) +
			`cat >"$work/snapshot.db"` + "\n" + r.unpackScript(o, b.Revision)
		task := o.site.host.Task("restore the snapshot beside the data of "+o.want.Name, func(ctx context.Context) error {
			f, err := os.Open(b.File)
			if err != nil {
				return err
			}
			defer f.Close()
			return o.site.host.Exec(ctx, remote.Command{Script: script, Stdin: f})
		})
		unpack = append(unpack, task)
	}
	p.Plan.Add(unpack...)
	p.Plan = append(p.Plan, p.Clients.Stop()...)
	r.planStop()
	r.planSwap(launches)
	return p.result(), nil
}

// adoptCA takes the CA of a backup, unless members in reach live under another.
func (p *planner) adoptCA(ca pki.Pair) error {
	signer, err := pki.ParseAuthority(ca)
	if err != nil {
		return fmt.Errorf("the backup's etcd CA: %w", err)
	}
	if !p.state.Exists() || p.trust.bundle == nil || hasKeyOf(p.trust.bundle, signer.Certificate) {
		p.trust.signer, p.trust.bundle = inMemory(signer), []*x509.Certificate{signer.Certificate}
	}
	return nil
}

func (r *restoration) holdersInReach() []*spec.Member {
	return slices.DeleteFunc(slices.Clone(r.wanted.Founders()), func(m *spec.Member) bool { return !r.site(m.Host.Name).host.Usable() })
}

// prepare plans all that the new members need on their hosts, while the old ones still run.
func (r *restoration) prepare(holders []*spec.Member) (map[*seat]*launch, error) {
	if r.first("certificates", r.state.hosts[0]) {
		if err := r.settleTrust(); err != nil {
			return nil, err
		}
		if _, err := r.planCertificates(holders); err != nil {
			return nil, err
		}
	}
	r.planLeftOutCheck()
	r.live = &live{endpoints: map[string]*endpoint{}}
	launches, turn := map[*seat]*launch{}, &sync.Mutex{}
	for _, x := range r.targets {
		o := r.occupants[x]
		tools, err := r.tools(o.site.host, o.want, true)
		if err != nil {
			return nil, err
		}
		r.setup = append(r.setup, tools...)
		if launches[x], err = r.newLaunch(x, r.start); err != nil {
			return nil, err
		}
		var peers []*host.Host
		for _, y := range r.targets {
			if y != x {
				peers = append(peers, r.occupants[y].site.host)
			}
		}
		launches[x].turn, launches[x].reached = turn, reachedFrom(peers, o.want, launches[x].endpoint.credentials)
	}
	r.Then = "the other members join, and the API servers are rewired and started"
	return launches, nil
}

// walSize is what etcd sets aside for its log, twice over.
const walSize = 128 << 20

// scratchScript makes $work, an empty directory on the data's disk that is gone again if the script fails.
func (s *site) scratchScript(m *spec.Member) string {
	return s.dataDirScript(m) + besideScript(m.DataDir) + `work="$beside"restore
rm -rf "$work"; mkdir -m 700 "$work"
trap '[ $? = 0 ] || rm -rf "$work"' EXIT
`
}

// unpackScript turns $work/snapshot.db into a member's data. The tool checks the snapshot's hash once more.
func (r *restoration) unpackScript(o *occupant, snapshotRevision int64, flags ...string) string {
	m := o.want
	args := []string{
		m.Host.SnapshotTool(), "snapshot", "restore", "--name", m.Name, "--initial-cluster", r.start.InitialCluster(),
		"--initial-cluster-token", r.token, "--initial-advertise-peer-urls", m.Settings["initial-advertise-peer-urls"],
	}
	if v := m.Host.Version; v.AtLeast(3, 5, 10) || v.Minor == 4 && v.Patch >= 27 {
		bump := revisionBump + max(0, r.highestRevision()-snapshotRevision)
		args = append(args, "--bump-revision", strconv.FormatInt(bump, 10), "--mark-compacted")
	} else {
		r.notef("etcd %s cannot bump the revision of a restore; restart every kubelet and controller afterwards, or they keep stale objects", v)
	}
	return "ETCDCTL_API=3 " + host.Words(append(args, flags...)...) + `--data-dir "$work/data" "$work/snapshot.db" >"$work/log" 2>&1 || { tail -n 3 "$work/log" >&2; exit 1; }
rm "$work/snapshot.db"
` + o.site.ownerScript(m, `"$work/data/member"`)
}

// highestRevision may be far ahead of a snapshot's, as after an earlier restore.
func (c *cluster) highestRevision() int64 {
	var highest int64
	for _, s := range c.sites {
		if s.status != nil {
			highest = max(highest, s.status.Header.Revision)
		}
	}
	return highest
}

// planStop halts every member in reach, also those that the new cluster will not have.
func (r *restoration) planStop() {
	var stops shutdown
	for _, x := range r.board.seats {
		if s := r.occupants[x].site; x.usable && s.defined != nil {
			stops.add(s, tasks.Task{Host: x.name, Name: "stop " + r.service.Name, Disruptive: true, Do: s.definedRuntime().stop})
		}
	}
	r.Plan = append(r.Plan, stops.plan()...)
}

// planSwap puts the restored data in the old data's place. The markers keep apply away until all members agree.
func (r *restoration) planSwap(launches map[*seat]*launch) {
	var marks, swaps, unmarks []tasks.Task
	for _, x := range r.board.seats {
		o, l := r.occupants[x], launches[x]
		if l == nil {
			if x.usable && x.leftovers && (o.want != nil || o.member != nil) {
				swaps = append(swaps, o.site.wipeTask(r.Stamp))
			}
			continue
		}
		s, h := o.site, o.site.host
		swap := l.task("start "+o.want.Name+" on the restored data", o.want)
		swap.Do = tasks.Sequence(h.Run(moveDataAside(o.want.DataDir, r.Stamp)+`mv "$beside"restore/data/member "$data/"; rm -r "$beside"restore`), swap.Do)
		swap.Disruptive = true
		marks = append(marks, h.Task("note that a restore is under way", h.Run(host.Touch(s.marker(restoring))+r.replacedScript(s))))
		swaps = append(swaps, swap)
		unmarks = append(unmarks, h.Task("end the restore", h.Remove(s.marker(restoring), s.marker(founding))))
	}
	r.Plan.Add(marks...)
	r.Plan.AddOutage(swaps...)
	// A snapshot has the alarms of its time, which were about members and a database that are gone.
	verify := r.live.disarm(pb.AlarmType_CORRUPT, pb.AlarmType_NOSPACE)
	if len(r.targets) > 1 {
		verify = tasks.Sequence(r.live.sameHashes, verify)
	}
	r.Plan.Add(tasks.Task{Host: r.targets[0].name, Name: "compare the members' hashes, and clear old alarms", Do: verify})
	r.Plan.Add(unmarks...)
}
