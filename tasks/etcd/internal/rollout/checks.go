package rollout

import (
	"errors"
	"fmt"

	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// checkHosts refuses hosts that no plan could be trusted on.
func (p *planner) checkHosts() error {
	if name := p.observed.Main().UnmatchedHost(p.want.Main()); name != "" && p.Prune {
		return fmt.Errorf("--prune cannot tell which member is on %s, which is unreachable; "+
			"name the one to go with `etcdspray member remove`", name)
	}
	var errs []error
	for _, c := range p.observed.Clusters {
		if c.IsRestoring() {
			return fmt.Errorf("a restore of %s was cut short, so members may differ in their data; "+
				"run the same `etcdspray restore` again", c.Service.Name)
		}
		errs = append(errs, c.CheckSplit())
		for _, s := range c.Instances {
			errs = append(errs, checkLayout(s))
		}
	}
	return errors.Join(errs...)
}

func checkLayout(s *instance.State) error {
	switch {
	case s.Settings()["wal-dir"] != "":
		return fmt.Errorf("%s: the member keeps its log apart, with wal-dir, and etcdspray would not move that with its data; "+
			"mount it at %s instead", s.Host.Name, instance.WALDir(s.DataDir))
	case s.Running != nil && s.Defined == nil && s.Host.InScope:
		return fmt.Errorf("%s: etcd runs on %s, started by neither %s nor %s; etcdspray adopts only the layouts of Kubespray and kubeadm",
			s.Host.Name, s.DataDir, s.Service.UnitFile(), s.Host.Paths.Manifest(s.Service.Name))
	}
	return nil
}

// checkDisks keeps data that may only be hidden from being taken for lost.
func (r *rollout) checkDisks(t target) error {
	leaving := ""
	if r.Remove != "" {
		leaving = t.host
	}
	if err := r.cluster.CheckMounts(r.wanted, leaving); err != nil && !r.ClientsOnly && !r.CertificatesOnly {
		return err
	}
	// Definitions that outlived a first start tell of a cluster, whose disks may only not be mounted.
	s := r.cluster.FindInstance(func(s *instance.State) bool { return s.Defined != nil && !s.Has(instance.FirstStart) })
	if s != nil && !r.cluster.Exists() {
		return fmt.Errorf("%s has been a member, and no host has data in %s; mount the disks, or run `etcdspray restore FILE --yes`, "+
			"or `etcdspray reset` to start anew", s.Host.Name, s.DataDir)
	}
	return nil
}
