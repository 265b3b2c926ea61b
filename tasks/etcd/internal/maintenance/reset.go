package maintenance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/certs"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// PlanReset stops every member, and moves its data and certificates aside.
func PlanReset(want *spec.Cluster, observed *state.Etcd, stamp string) (tasks.Plan, error) {
	if err := checkWhole(observed); err != nil {
		return nil, err
	}
	var wipes instance.Shutdown
	var certificates []tasks.Task
	for _, h := range observed.Hosts {
		if !h.Usable() {
			continue
		}
		for _, s := range observed.On(h) {
			if s.HasData || s.Defined != nil || s.Has(instance.FirstStart) {
				wipes.Add(s, s.WipeTask(stamp))
			}
		}
		if paths, markers := certs.Paths(h, want.Hosts[h.Name]), markersOn(h, observed.On(h)); len(paths)+len(markers) > 0 {
			certificates = append(certificates, certs.MoveAsideTask(h, stamp, paths, markers))
		}
	}
	plan := wipes.Plan()
	plan.Add(certificates...)
	return plan, nil
}

// checkWhole keeps a reset from taking quorum away from a member that it leaves running.
func checkWhole(observed *state.Etcd) error {
	isInside := func(s *instance.State) bool { return s.Member != nil && s.Host.InScope }
	isOutside := func(s *instance.State) bool { return s.Member != nil && !s.Host.InScope }
	if inside := observed.Main().FindInstance(isInside); inside != nil && observed.Main().FindInstance(isOutside) != nil {
		return fmt.Errorf("%s is a member of a cluster that lives on outside --limit; use `etcdspray member remove %[1]s --yes` first",
			inside.Host.Name)
	}
	for _, c := range observed.Clusters {
		for _, m := range c.Unmatched() {
			// One that is dead, in a cluster that could not remove it, is no reason to refuse.
			if (m.Status != nil || c.HasQuorum()) && c.FindInstance(isInside) != nil {
				return fmt.Errorf("%s is a member of %s, at %s, and the inventory does not list it; "+
					"a reset would leave it without quorum, so add its host to the inventory, "+
					"or run `etcdspray member remove %[1]s --yes` first",
					m, c.Service.Name, strings.Join(m.PeerURLs, ","))
			}
		}
	}
	return nil
}

// markersOn lists those that outlive a wipe. Without them, a bootstrap host that has served may create the next cluster.
func markersOn(h *host.Host, instances []*instance.State) []string {
	var markers []string
	for file := range h.Files {
		if strings.HasPrefix(file, state.RemovalPrefix) || file == state.LabelFile {
			markers = append(markers, file)
		}
	}
	for _, s := range instances {
		if s.Has(instance.Retired) {
			markers = append(markers, s.Path(instance.Retired))
		}
	}
	slices.Sort(markers)
	return markers
}
