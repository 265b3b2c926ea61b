//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// changeMembership takes both clusters through growth, retuning, replacement and removal, under writes.
func changeMembership(c *cluster) {
	a, b, d, spare := c.hosts[0], c.hosts[1], c.hosts[2], c.hosts[3]
	three := c.hosts[:3]
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.setEtcd(a)
	c.ok("apply")
	id := c.members(mainPort, a).Header.ClusterID
	ca := c.ca(a)

	c.vars["etcd_snapshot_count"] = "4321"
	c.untouched(func() { c.exits(1, "apply", "would cost quorum", "--allow-downtime") })

	c.setEtcd(three...)
	c.underWrites("grow from 1 to 3, and retune", three, func() { c.ok("apply") })
	c.runs("snapshot-count", "4321", three...)
	c.settled()

	c.setEtcd(d, a, b)
	c.settled()
	c.untouched(func() {
		c.ok("member remove --check "+b.Name, "remove the member")
		c.ok("member replace --check "+b.Name, "as a learner")
		c.ok("reset --check", "move its data aside")
		c.ok("defrag --check", "defragment")
	})
	c.hasVoters(three...)

	c.underWrites("a value that etcd rejects", three, func() { rollBackRejectedValue(c) })

	c.check(a.Wipe(c.Context()))
	c.setEtcd(three...)
	c.untouched(func() { c.exits(1, "apply", "its data is gone", "member replace "+a.Name) })
	c.exits(3, "status", "has lost its data", "member replace")
	c.underWrites("replace the wiped first host", []*lab.Host{b, d, a}, func() { c.ok("member replace --yes " + a.Name) })
	c.equal("the CA", c.ca(a), ca)

	c.check(a.Kill(c.Context()))
	c.exits(1, "apply", "--limit '!"+a.Name+"'")
	c.ok("plan", "The plan is partial")
	c.underWrites("remove it while it is unreachable", []*lab.Host{b, d}, func() { c.ok("member remove --yes " + a.Name) })

	c.setEtcd(spare, b, d)
	c.underWrites("add a newcomer ahead of the others", []*lab.Host{b, d, spare}, func() { c.ok("apply") })
	c.setEtcd(spare, b)
	c.groups[retiredGroup] = []*lab.Host{d}
	c.untouched(func() { c.ok("apply", "the inventory does not list these members", "use an odd number") })
	c.underWrites("prune", []*lab.Host{b, spare}, func() {
		// From here on, neither the groups nor the main cluster's member list lead to the host.
		c.killAfter("apply --prune", "remove the member")
		c.ok("plan", "the removal of "+d.Name+" was cut short")
		c.exits(3, "status", "etcdspray member remove "+d.Name+" --yes")
		c.ok("member remove --yes " + d.Name)
	})
	c.isCleared(d, "/var/lib/etcd")
	c.equal("what runs on the pruned host", c.on(d, "pgrep -x etcd || ls -d /var/lib/etcd*.aside-*/member/wal | wc -l"), "2")
	c.equal("cluster ID", c.members(mainPort, b).Header.ClusterID, id)
	c.settled()

	c.vars["etcd_events_cluster_enabled"] = "false"
	c.untouched(func() { c.ok("apply", "the events cluster stays") })
	c.underWrites("remove the events cluster", []*lab.Host{b, spare}, func() { c.ok("apply --prune") })
	for _, h := range []*lab.Host{b, spare} {
		counts := c.on(h, "pgrep -c -x etcd; ls -d /var/lib/etcd-events.aside-*/member/wal | wc -l")
		c.equal("processes and old data on "+h.Name, counts, "1\n1")
	}
	c.settled()

	c.exits(2, "reset", "needs --yes")
	c.ok("reset --yes")
	left := c.on(b, "pgrep -x etcd || LC_ALL=C ls -d /var/lib/etcd*/member | sed 's/aside-.*/aside/'")
	c.equal("what is left", left, "/var/lib/etcd-events.aside\n/var/lib/etcd.aside")
}

func (c *cluster) ca(h *lab.Host) string {
	ca, _, _ := adminFiles([]*lab.Host{h})
	return c.on(h, "cat "+strings.TrimPrefix(ca, h.Root))
}

func rollBackRejectedValue(c *cluster) {
	c.vars["etcd_extra_vars"] = "{ETCD_LOG_OUTPUTS: /sometimes/etcd.log}"
	first := c.changes("plan")[0].Host
	before := c.fingerprint()
	c.exits(1, "apply", "sometimes", "was rolled back")
	after := c.fingerprint()
	delete(before, first)
	delete(after, first)
	c.equal("the other hosts", after, before)
	delete(c.vars, "etcd_extra_vars")
	c.settled()
}

// upgradeAndDowngrade runs real binaries of each minor.
func upgradeAndDowngrade(c *cluster) {
	c.enableEventsFor("host")
	c.setEtcd(c.hosts...)
	c.useVersions("3.4.23", "")
	c.ok("apply")
	c.useVersions("3.7.4", "")
	c.untouched(func() { c.exits(2, "apply", "one minor version at a time", "3.5.33, 3.6.14, 3.7.4") })

	moveTo := func(version, flags string) {
		c.useVersions(version, "")
		c.underWrites("move to "+version, c.hosts, func() { c.ok("apply "+flags, "save a snapshot") })
		for _, port := range c.ports() {
			for _, s := range c.statuses(port, c.hosts...) {
				c.equal("version", s.Status.Version, version)
			}
		}
		c.contains(c.on(c.hosts[0], "etcdctl.sh version"), version)
		c.settled()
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
	c.settled()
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
	c.untouched(func() { c.exits(2, "apply --allow-downtime --allow-downgrade", "etcdspray restore") })
	c.ok("restore --yes --allow-downgrade "+h.Root+c.on(h, "ls /var/backups/etcd-*/snapshot.db"), "cannot bump the revision")
	c.equal("version and state", c.statuses(mainPort, h)[0].Status.Version+" "+c.value(mainPort, "state", h), "3.4.23 old")
	c.settled()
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
	c.settled()
}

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
		c.untouched(func() {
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
		c.settled()
	}
}

// stopAtStrangers meets a host that runs a cluster of its own, and one that comes back with another address.
func stopAtStrangers(c *cluster) {
	a, b, stranger := c.hosts[0], c.hosts[1], c.hosts[2]
	c.setEtcd(stranger)
	c.ok("apply")
	c.setEtcd(a, b)
	c.ok("apply")
	c.setEtcd(stranger, a, b)
	c.untouched(func() { c.exits(1, "apply", stranger.Name+" runs another etcd cluster", "member replace") })
	c.exits(3, "status", "runs the cluster")
	c.underWrites("replace the stranger", c.hosts, func() { c.ok("member replace --yes " + stranger.Name) })
	c.settled()

	c.check(b.Wipe(c.Context()))
	moved := &lab.Host{Name: b.Name, IP: secondAddress(b), Root: b.Root}
	c.on(b, fmt.Sprintf("ip address add %s/24 dev eth0", moved.IP))
	c.hostVars[b] = "ip=" + moved.IP
	c.underWrites("replace a readdressed host", []*lab.Host{a, moved, stranger}, func() { c.ok("member replace --yes " + b.Name) })

	// The binary on disk, the one that runs and the one that is wanted are three things.
	c.on(a, "rm /usr/local/bin/etcd; printf '\\177ELF' >/usr/local/bin/etcd; chmod +x /usr/local/bin/etcd")
	running := c.eachHost(processesScript)
	if changes := c.changes("apply"); len(changes) == 0 || slices.ContainsFunc(changes, func(ch change) bool { return ch.Disruptive }) {
		c.Fatalf("the binary should be put back with no restart: %v", changes)
	}
	c.equal("processes", c.eachHost(processesScript), running)
	c.contains(c.on(a, "/usr/local/bin/etcd --version"), lab.DefaultEtcd)
	c.settled()
}

// secondAddress is free on the lab's network.
func secondAddress(h *lab.Host) string { return strings.Replace(h.IP, "10.77.0.", "10.77.0.1", 1) }
