//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// refuseBeforeAnyChange gives each fault one error, and then shows the log of an etcd that does not start.
func refuseBeforeAnyChange(c *cluster) {
	c.setEtcd(c.hosts...)
	last := c.hosts[2]
	refused := func(code int, args string, says ...string) {
		c.Helper()
		c.changesNothing(func() { c.equal("errors", strings.Count(c.exits(code, args, says...).stderr, "ERROR"), 1) })
	}
	refused(2, "apply -e etcd_deployment_type=podman", "must be one of host, docker, kubeadm")
	refused(1, "apply -e etcd_binary_checksum=sha256:"+strings.Repeat("0", 64), "its checksum is", "etcd_binary_checksum")
	refused(1, "apply -e etcd_deployment_type=docker -e container_manager=docker", "no Docker answers")
	refused(1, "apply --limit "+last.Name, "starts with all its members")

	c.check(last.Disconnect(c.Context()))
	refused(1, "apply -T 2", last.Name, "unreachable")
	c.check(last.Connect(c.Context()))

	c.hostVars[last] = "ansible_user=nobody"
	refused(1, "apply", last.Name, "nobody")
	delete(c.hostVars, last)

	c.on(last, "mv /usr/bin/sudo /root/")
	refused(1, "apply", last.Name, "sudo")
	c.on(last, "mv /root/sudo /usr/bin/")

	c.on(last, "systemd-run -q --unit port-in-use systemd-socket-activate -l 2380 true; until ss -ltn | grep -q :2380; do sleep 0.1; done")
	refused(1, "apply", last.Name, "port 2380")
	c.on(last, "systemctl stop port-in-use")

	c.vars["etcd_extra_vars"] = "{log-outputs: /sometimes/etcd.log}"
	c.exits(1, "apply", "its last log lines", "sometimes")
	delete(c.vars, "etcd_extra_vars")
	c.ok("apply")
	c.hasVoters(c.hosts...)
	c.isIdempotent()
}

// refuseUnsuitableHosts covers what only the hosts can tell about an inventory, and a probe that fails.
func refuseUnsuitableHosts(c *cluster) {
	a, b := c.hosts[0], c.hosts[1]
	c.write("inventory/hosts.ini", fmt.Sprintf("[etcd]\none ansible_host=%s\ntwo ansible_host=%[1]s\n", a.IP))
	c.changesNothing(func() { c.exits(2, "apply", "one and two are one machine") })

	c.setEtcd(a, b)
	c.on(b, "mkdir -p /srv/shared/postgres")
	c.changesNothing(func() { c.exits(1, "apply -e etcd_data_dir=/srv/shared", b.Name, "such as postgres") })
	c.equal("mode", c.on(b, "stat -c %a /srv/shared"), "755")

	c.deploy()
	c.changesNothing(func() {
		c.exits(3, "plan --detailed-exitcode -e etcd_max_wals=7", "restart etcd1", "restart etcd2", "needs --allow-downtime")
		c.ok("defrag --check", "defragment", "needs --allow-downtime")
		c.ok("certs rotate-ca --check", "needs --allow-downtime")
		c.exits(1, "apply -e etcd_max_wals=7", "--allow-downtime")
	})

	c.put(b, "/usr/local/bin/df", "#!/bin/sh\necho 'df: Input/output error' >&2; exit 1")
	c.exits(1, "apply", b.Name, "Input/output error")
	c.exits(3, "status", b.Name, "Input/output error")
}

func refusePartialReset(c *cluster) {
	c.deploy()
	c.setEtcd(c.hosts[:2]...)
	c.changesNothing(func() { c.exits(1, "reset --yes", "etcd3 is a member", c.hosts[2].IP) })
	c.hasVoters(c.hosts...)
}

func refuseAnotherCluster(c *cluster) {
	staging, production := c.hosts[0], c.hosts[1]
	c.setEtcd(staging)
	c.deploy()
	c.ok("backup -o unlabelled.db")
	c.vars["etcdspray_cluster_label"] = "staging"
	c.restartsNothing(func() { c.ok("apply") })
	c.ok("backup -o staging.db")

	c.setEtcd(production)
	c.vars["etcdspray_cluster_label"] = "production"
	c.ok("apply")
	clusterID := func(h *lab.Host) string { return fmt.Sprintf("%x", c.members(mainPort, h).Header.ClusterID) }
	ids := []string{clusterID(staging), clusterID(production)}
	c.changesNothing(func() {
		c.exits(1, "restore staging.db --yes", "labelled staging")
		question, _, _ := strings.Cut(c.onTerminal("restore unlabelled.db", "n\n").stdout, "Go on?")
		c.contains(question,
			"the snapshot: cluster "+ids[0]+", revision 1, taken", "ago)", "the live cluster: cluster "+ids[1], "of another cluster")

		c.setEtcd(staging)
		for _, command := range []string{"apply", "reset --yes", "backup -o wrong.db", "restore unlabelled.db --yes"} {
			c.exits(1, command, "labelled staging", "is production")
		}
		c.exits(3, "status", "labelled staging")
	})
}
