//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// operation is a job that the trials disturb, again and again on one cluster.
type operation struct {
	name    string
	hosts   []lab.Flavour
	command string
	// next sets up the nth job, and returns the voters that it should end with.
	next func(c *cluster, n int) []*lab.Host
	// variants is the number of jobs that take turns, such as out and in, if there are several.
	variants int
	// withAPIServer adds a host with an API server.
	withAPIServer bool
	// rolling tells that the job restarts members in turn, and discards that it throws writes away.
	rolling, discards bool
}

func operations() []operation {
	three := lab.Hosts(3, lab.Bare)
	anyType := lab.Hosts(3, lab.Docker|lab.Kubernetes)
	return []operation{
		{name: "deploy", hosts: three, command: "apply", discards: true, next: nextDeployment},
		{name: "reconfigure", hosts: three, command: "apply", rolling: true, next: nextSetting},
		{name: "scale", hosts: lab.Hosts(4, lab.Bare), command: "apply --prune", variants: 2, withAPIServer: true, next: nextMembers},
		{name: "upgrade", hosts: three, command: "apply --allow-downgrade", variants: 2, rolling: true, next: nextVersion},
		{name: "migrate", hosts: anyType, command: "migrate", variants: len(types), rolling: true, next: nextType},
		{name: "rotate-ca", hosts: three, command: "certs rotate-ca", next: func(c *cluster, _ int) []*lab.Host { return c.hosts }},
		{name: "restore", hosts: three, command: "restore saved.db --yes", withAPIServer: true, discards: true, next: nextBackup},
	}
}

func nextDeployment(c *cluster, _ int) []*lab.Host {
	c.ok("reset --yes")
	c.eachHost("rm -f /usr/local/bin/etcd*")
	return c.hosts
}

func nextSetting(c *cluster, n int) []*lab.Host {
	c.vars["etcd_snapshot_count"] = fmt.Sprint(1000 + n)
	return c.hosts
}

func nextMembers(c *cluster, n int) []*lab.Host {
	members := slices.Clone(c.hosts[:4])
	c.groups["spare"] = nil
	if n%2 == 0 {
		removed := n / 2 % len(members)
		c.groups["spare"] = []*lab.Host{c.hosts[removed]}
		members = slices.Delete(members, removed, removed+1)
	}
	c.setEtcd(members...)
	return members
}

func nextVersion(c *cluster, n int) []*lab.Host {
	c.useVersions([]string{"3.5.36", lab.DefaultEtcd}[n%2], "")
	return c.hosts
}

func nextType(c *cluster, n int) []*lab.Host {
	c.setType(types[(n+1)%len(types)])
	return c.hosts
}

func nextBackup(c *cluster, _ int) []*lab.Host {
	_ = os.Remove(c.path("saved.db"))
	c.ok("backup -o saved.db")
	return c.groups["etcd"]
}
