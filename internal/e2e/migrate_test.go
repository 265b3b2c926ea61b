//go:build e2e

package e2e

import "strings"

// migrateEveryWay walks all six directions between the types.
func migrateEveryWay(c *cluster) {
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.setEtcd(c.hosts...)
	c.ok("apply")
	id := c.members(mainPort, c.hosts...).Header.ClusterID
	inSystemd := strings.NewReplacer("@", "/etc/systemd/system/").Replace
	units := "/etc/etcd-events.env /etc/etcd.env " + inSystemd("@etcd-events.service @etcd-events.service.d @etcd.service @etcd.service.d")
	traces := map[string]string{
		"host":   units + " /usr/local/bin/etcd",
		"docker": units + " /usr/local/bin/etcd /usr/local/bin/etcd-events container container",
		"kubeadm": "/etc/kubernetes/manifests/etcd-events.yaml /etc/kubernetes/manifests/etcd.yaml " +
			inSystemd("@etcd-data-check.path @etcd-data-check.service @etcd-events-data-check.path @etcd-events-data-check.service"),
	}
	for i, kind := range []string{"docker", "kubeadm", "host", "kubeadm", "docker", "host"} {
		c.setType(kind)
		c.changesNothing(func() {
			c.exits(2, "apply", "etcdspray migrate")
			c.ok("migrate --check", "to "+kind)
		})
		c.underWrites("migrate to "+kind, c.hosts, func() {
			if i == 1 {
				c.ok("migrate --limit " + c.hosts[0].Name)
				c.exits(3, "status", "different types")
			}
			c.ok("migrate")
		})
		for _, h := range c.hosts {
			found := c.on(h, `LC_ALL=C ls -d /etc/etcd*.env /etc/systemd/system/etcd* /etc/kubernetes/manifests/{,.}etcd* \
  /usr/local/bin/{etcd,etcd-events,.etcd*} 2>/dev/null || :
docker ps -a --format container`)
			c.equal("the files and containers on "+h.Name, strings.Join(strings.Fields(found), " "), traces[kind])
			c.equal("etcd processes on "+h.Name, c.on(h, "pgrep -c -x etcd"), "2")
		}
		c.equal("cluster ID", c.members(mainPort, c.hosts...).Header.ClusterID, id)
		c.isIdempotent()
	}
}
