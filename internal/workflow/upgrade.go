package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/preflight"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

// Upgrade moves Kubernetes and containerd to the inventory's versions. Their settings go along, since a new version may need others.
func (s *Session) Upgrade(ctx context.Context, allowDowntime bool) error {
	s.upgrades = true
	parts := Parts{ControlPlane: true, Nodes: true, Addons: addons.Parts{DNS: true}}
	next := func(ctx context.Context, _ bool) (Proposal, error) {
		v, workers, err := s.observeCluster(ctx, s.strictly(), parts)
		if err == nil {
			err = v.checkOurs()
		}
		if err != nil {
			return Proposal{}, err
		}
		change := Change{Parts: parts, AllowDowntime: allowDowntime}
		return s.plan(v, request{Change: change, upgrade: true, workers: workers}, upgradeStages)
	}
	return s.converge(ctx, next, next)
}

func checkVersions(r *round) error {
	k, runs := r.want.Kubernetes, r.etcd.Running().OldestVersion()
	err := r.controlPlane.CheckSkew(k.Version, r.nodes.Nodes)
	if oldestEtcd := spec.OldestEtcdFor(k.Version); err == nil && !runs.IsZero() && runs.Compare(oldestEtcd) < 0 {
		err = fmt.Errorf("kube_version is %s, which needs etcd %s or later, and %s runs; set etcd_version, and run `etcdspray apply` first",
			k.Version, oldestEtcd, runs)
	}
	for _, h := range r.hosts {
		if err == nil && h.Usable() && k.HasNode(h.Name) && h.Facts.CgroupV1 && r.want.Hosts[h.Name].Node.RefusesCgroupV1() {
			err = fmt.Errorf("the kubelet %s does not start with cgroup v1, which %s has; %s", k.Version, h.Name, preflight.CgroupV1Fix)
		}
	}
	if err != nil {
		return r.source.Reject("version-skew", k.ControlPlane[0].Name, "kube_version", err.Error())
	}
	if !runs.IsZero() && r.want.Main().Members[0].Host.Version != runs {
		r.Warnf("etcd stays as it is; `etcdspray apply` moves it to etcd_version")
	}
	return nil
}

func checkHealthAndTakeSnapshot(r *round) error {
	all := slices.Concat(r.settings.controlPlane.Plan.Tasks(), r.settings.nodes.Plan.Tasks())
	if !slices.ContainsFunc(all, func(t tasks.Task) bool { return strings.HasSuffix(t.ID, ".upgrade") }) {
		return nil
	}
	// A control plane that an earlier run has left restarting goes first, and is waited for then.
	isRestarting := func(name string) bool { return r.host(name).Exists(host.NodeRestartMarker) }
	if err := r.etcd.CheckHealthy(r.want); err != nil && !slices.ContainsFunc(r.Source.Roles().ControlPlane, isRestarting) {
		return fmt.Errorf("an upgrade needs a healthy etcd: %w", err)
	}
	if err := r.controlPlane.CheckHealthy(); err != nil {
		return err
	}
	// With --limit on workers alone, the run that has upgraded the control plane has taken one.
	reachesMember := slices.ContainsFunc(r.want.Main().Members, func(m *spec.Member) bool { return r.inScope(m.Host.Name) })
	if !reachesMember && len(r.settings.controlPlane.NeedKubeadm) == 0 {
		return nil
	}
	snapshot, err := etcd.PlanSnapshot(r.want, r.etcd, r.etcdRequest())
	r.Plan.Append(snapshot)
	return err
}

func reportAbsentNodes(r *round) error {
	names := r.controlPlane.Absent()
	for _, h := range r.workers {
		names = append(names, h.Name)
	}
	for _, name := range names {
		r.Warnf("%s is not a node yet; `etcdspray apply` joins it", name)
	}
	if unlisted := r.unlistedNodes(); unlisted != nil && r.Limit == nil {
		r.Warnf("the inventory does not list the nodes %s, so they keep their versions", strings.Join(unlisted, ", "))
	}
	return nil
}
