package state

import (
	"fmt"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
)

// FixLogin is the advice for a login that etcd's own authentication refuses.
const FixLogin = "set etcdspray_etcd_user to a user with the role root, and etcdspray_etcd_password unless certificates name the users"

// Denial is why etcd's own authentication keeps etcdspray from managing the cluster, or nil.
func (c *Cluster) Denial() error {
	for _, s := range c.Instances {
		switch {
		case s.Status != nil && s.Status.Denied != nil && !c.RunsOtherCluster(s):
			return s.Status.Denied
		case client.IsDenied(s.StatusErr):
			return s.StatusErr
		}
	}
	return nil
}

// CheckLogin goes before all that takes the role root, so that nothing fails half-way.
func (c *Cluster) CheckLogin() error {
	if err := c.Denial(); err != nil {
		return fmt.Errorf("etcd's own authentication is on, and refuses etcdspray (%w); %s", err, FixLogin)
	}
	return nil
}

// CheckMounts keeps a disk that is not mounted from being taken for lost data, or for room to write in.
func (c *Cluster) CheckMounts(want *spec.Etcd, exceptHost string) error {
	for _, m := range want.Members {
		s := c.On(m.Host.Name)
		if mount := s.MissingMount(m.DataDir); mount != "" && s.Host.Usable() && s.Host.Name != exceptHost {
			return fmt.Errorf("%s: %s is in /etc/fstab and is not mounted, so the data in %s may only be hidden; "+
				"mount it, or take it out of /etc/fstab if the disk is gone", s.Host.Name, mount, m.DataDir)
		}
	}
	return nil
}
