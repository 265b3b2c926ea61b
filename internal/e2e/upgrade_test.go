//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// upgradeAndDowngrade runs real binaries of each minor.
func upgradeAndDowngrade(c *cluster) {
	c.enableEventsFor("host")
	c.setEtcd(c.hosts...)
	c.useVersions("3.4.23", "")
	c.ok("apply")
	c.useVersions("3.7.4", "")
	c.changesNothing(func() { c.exits(2, "apply", "one minor version at a time", "3.5.33, 3.6.14, 3.7.4") })

	moveTo := func(version, flags string) {
		c.useVersions(version, "")
		c.underWrites("move to "+version, c.hosts, func() { c.ok("apply "+flags, "save a snapshot") })
		for _, port := range c.ports() {
			for _, s := range c.statuses(port, c.hosts...) {
				c.equal("version", s.Status.Version, version)
			}
		}
		c.contains(c.on(c.hosts[0], "etcdctl.sh version"), version)
		c.isIdempotent()
	}
	moveTo("3.5.36", "")
	c.runs("experimental-initial-corrupt-check", "true", c.hosts...)
	moveTo("3.6.17", "")
	moveTo("3.7.4", "")
	c.runs("feature-gates", "InitialCorruptCheck=true", c.hosts...)
	c.useVersions("3.6.17", "")
	c.exits(2, "apply", "--allow-downgrade")
	moveTo("3.6.17", "--allow-downgrade")
	if c.vars["etcd_deployment_type"] == "host" {
		moveTo("3.5.36", "--allow-downgrade")
	}

	// With no version in the inventory, the running one stays.
	c.write("inventory/group_vars/all/lab.yml", strings.Replace(c.read("inventory/group_vars/all/lab.yml"), "etcd_version:", "was:", 1))
	c.isIdempotent()
}

// goBackTo34 has no online way, so it restores the snapshot that the upgrade took.
func goBackTo34(c *cluster) {
	h := c.hosts[0]
	c.setEtcd(h)
	c.useVersions("3.4.23", "")
	c.ok("apply")
	c.etcdctl(mainPort, c.hosts, "put", "state", "old")
	c.useVersions("3.5.36", "")
	c.ok("apply --allow-downtime")
	c.useVersions("3.4.23", "")
	c.changesNothing(func() { c.exits(2, "apply --allow-downtime --allow-downgrade", "etcdspray restore") })
	c.ok("restore --yes --allow-downgrade "+h.Root+c.on(h, "ls /var/backups/etcd-*/snapshot.db"), "cannot bump the revision")
	c.equal("version and state", c.statuses(mainPort, h)[0].Status.Version+" "+c.value(mainPort, "state", h), "3.4.23 old")
	c.isIdempotent()
}

// refuseV2Data keeps a member on 3.5 while its v2 store has keys, and then drops the setting that 3.6 lacks.
func refuseV2Data(c *cluster) {
	h := c.hosts[0]
	c.setEtcd(h)
	c.useVersions("3.5.36", "")
	c.vars["etcd_extra_vars"] = "{ETCD_ENABLE_V2: true}"
	c.ok("apply")
	v2 := "cd /etc/ssl/etcd/ssl; ETCDCTL_API=2 etcdctl --endpoints https://127.0.0.1:2379 " +
		fmt.Sprintf("--ca-file ca.pem --cert-file admin-%s.pem --key-file admin-%[1]s-key.pem ", h.Name)
	c.on(h, v2+"set old value")
	c.useVersions(lab.DefaultEtcd, "")
	c.exits(1, "apply --allow-downtime", "v2 data", "was rolled back")
	c.equal("the v2 key", c.on(h, v2+"get old"), "value")

	c.on(h, v2+"rm old")
	c.ok("apply --allow-downtime", "ETCD_ENABLE_V2")
	c.equal("version", c.statuses(mainPort, h)[0].Status.Version, lab.DefaultEtcd)
	c.on(h, "! grep V2 /etc/etcd.env")
	c.isIdempotent()
}
