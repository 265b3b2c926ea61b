//go:build e2e

package e2e

import (
	"fmt"
	"strings"
)

// deadAddress is on the lab's network, and nobody has it.
func deadAddress(n int) string { return fmt.Sprint("10.77.0.", 240+n) }

func (c *cluster) peerURLs(port int) string {
	var all []string
	for _, m := range c.members(port, c.hosts...).Members {
		all = append(all, m.PeerURLs...)
	}
	return strings.Join(all, " ")
}

// refuseUnreachableAddress mistypes the address of every member, of a newcomer, and moves a listener behind a firewall.
func refuseUnreachableAddress(c *cluster) {
	a, b, last := c.hosts[0], c.hosts[1], c.hosts[2]
	variable := "access_ip"
	if c.vars["etcd_deployment_type"] == "kubeadm" {
		variable = "kube_apiserver_address"
	}
	c.setEtcd(a, b)
	c.deploy()

	c.setEtcd(c.hosts...)
	c.hostVars[last] = variable + "=" + deadAddress(2)
	c.exits(1, "apply", "cannot reach", deadAddress(2))
	c.contains(c.etcdctl(mainPort, c.hosts[:2], "member", "list"), "true")
	delete(c.hostVars, last)
	c.ok("apply")
	c.hasVoters(c.hosts...)

	for i, h := range c.hosts {
		c.hostVars[h] = variable + "=" + deadAddress(i)
	}
	c.underWrites("addresses that nothing reaches", c.hosts, func() { c.exits(1, "apply", "cannot reach", "https://10.77.0.24") })
	c.lacks(c.peerURLs(mainPort), "10.77.0.24")
	clear(c.hostVars)

	c.on(last, fmt.Sprintf("ip address add %s/24 dev eth0", secondAddress(last)))
	c.on(a, fmt.Sprintf("iptables -A OUTPUT -d %s -p tcp --dport 2380 -j REJECT", secondAddress(last)))
	c.hostVars[last] = "ip=" + secondAddress(last)
	c.underWrites("a listener that one peer cannot reach", c.hosts, func() {
		c.exits(1, "apply", a.Name+" cannot reach", secondAddress(last), "was rolled back")
	})
	c.lacks(c.peerURLs(mainPort), secondAddress(last))
	clear(c.hostVars)
	c.settled()
}

// correctFailedFirstStart leaves every member with data, and with a member list under which none can ever lead.
func correctFailedFirstStart(c *cluster) {
	c.setEtcd(c.hosts...)
	for i, h := range c.hosts {
		c.hostVars[h] = "access_ip=" + deadAddress(i)
	}
	c.exits(1, "apply", "cannot reach", deadAddress(0))
	clear(c.hostVars)
	c.ok("apply")
	c.hasVoters(c.hosts...)
	c.settled()
}

// correctPortCollision has the main cluster hold the events cluster's port, as a run that failed half-way leaves it.
func correctPortCollision(c *cluster) {
	c.vars["etcd_listen_metrics_urls"] = "http://0.0.0.0:2382"
	c.deploy()
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.untouched(func() { c.exits(2, "apply", "2382") })
	c.vars["etcd_listen_metrics_urls"] = "http://0.0.0.0:2381"
	c.ok("apply --allow-downtime")
	c.hasVoters(c.hosts...)
	c.settled()
}

func noticeEditedDataDir(c *cluster) {
	h := c.hosts[0]
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.deploy()
	c.etcdctl(mainPort, c.hosts, "put", "state", "kept")
	const edit = "sed -i 's|^ETCD_DATA_DIR=.*|&2|' /etc/etcd.env /etc/etcd-events.env"
	c.on(h, edit)
	c.equal("problems", strings.Count(c.exits(3, "status").stdout, "another data-dir"), 2)
	c.exits(3, "plan --detailed-exitcode", "data-dir")
	c.restartsNothing(func() { c.ok("apply") })
	c.ok("status")

	c.on(h, "systemctl stop etcd etcd-events; "+edit)
	c.exits(3, "status", "another data-dir")
	c.ok("apply")
	c.equal("state", c.value(mainPort, "state", h), "kept")
	c.settled()
}

func settleWithDropIns(c *cluster) {
	h := c.hosts[0]
	c.vars["etcd_cert_dir"] = `"/etc/ssl/it's here"`
	c.deploy()
	c.settled()

	const dir = "/etc/systemd/system/etcd.service.d/"
	c.put(h, dir+"limit.conf", "[Service]\nEnvironment=ETCD_MAX_TXN_OPS=256 'ETCD_LOG_LEVEL=debug'")
	c.on(h, "systemctl daemon-reload; systemctl restart etcd")
	c.settled()

	c.put(h, "/etc/default/etcd", "ETCD_MAX_WALS=9")
	c.put(h, dir+"more.conf", "[Service]\nEnvironmentFile=-/etc/default/etcd")
	c.ok("apply --allow-downtime", dir+"more.conf")
	c.runs("max-wals", "9", h)
	c.runs("max-txn-ops", "256", h)
	c.settled()
	c.untouched(func() { c.exits(1, "apply --allow-downtime -e etcd_max_wals=7", "/etc/default/etcd sets max-wals") })

	c.on(h, "systemctl set-environment ETCD_GRPC_KEEPALIVE_TIMEOUT=30s; systemctl restart etcd")
	c.exits(1, "apply --allow-downtime", "grpc-keepalive-timeout", "DefaultEnvironment")
}

func repairModes(c *cluster) {
	h := c.hosts[0]
	c.deploy()
	const files = "$(ls /etc/etcd.env /etc/ssl/etcd/ssl/*-key.pem /etc/kubernetes/{manifests/*,ssl/etcd/*.key} 2>/dev/null || :)"
	before := c.on(h, "stat -c '%n %a %U %G' "+files)
	c.on(h, "set -- "+files+`; chmod 666 "$1" "$2"; shift 2; chown nobody "$@"`)
	c.exits(3, "plan --detailed-exitcode --diff", "0666", "nobody")
	c.restartsNothing(func() { c.ok("apply") })
	c.equal("modes", c.on(h, "stat -c '%n %a %U %G' "+files), before)
	c.settled()
}

// refuseMisjudgedHosts covers what only the hosts can tell about an inventory, and a probe that fails.
func refuseMisjudgedHosts(c *cluster) {
	a, b := c.hosts[0], c.hosts[1]
	c.write("inventory/hosts.ini", fmt.Sprintf("[etcd]\none ansible_host=%s\ntwo ansible_host=%[1]s\n", a.IP))
	c.untouched(func() { c.exits(2, "apply", "one and two are one machine") })

	c.setEtcd(a, b)
	c.on(b, "mkdir -p /srv/shared/postgres")
	c.untouched(func() { c.exits(1, "apply -e etcd_data_dir=/srv/shared", b.Name, "such as postgres") })
	c.equal("mode", c.on(b, "stat -c %a /srv/shared"), "755")

	c.deploy()
	c.untouched(func() {
		c.exits(3, "plan --detailed-exitcode -e etcd_max_wals=7", "restart etcd1", "restart etcd2", "needs --allow-downtime")
		c.ok("defrag --check", "defragment", "needs --allow-downtime")
		c.ok("certs rotate-ca --check", "needs --allow-downtime")
		c.exits(1, "apply -e etcd_max_wals=7", "--allow-downtime")
	})

	c.put(b, "/usr/local/bin/df", "#!/bin/sh\necho 'df: Input/output error' >&2; exit 1")
	c.exits(1, "apply", b.Name, "Input/output error")
	c.exits(3, "status", b.Name, "Input/output error")
}

// takeNoHostForDead stops sshd, and nothing else, under an inventory without ip.
func takeNoHostForDead(c *cluster) {
	a, others := c.hosts[0], c.hosts[1:]
	inventory := []string{"[etcd]"}
	for _, h := range c.hosts {
		inventory = append(inventory, h.Name+" ansible_host="+h.IP)
	}
	c.write("inventory/hosts.ini", strings.Join(inventory, "\n"))
	c.ok("apply")
	c.ok("backup -o old.db")
	id := c.members(mainPort, a).Header.ClusterID

	c.on(others[0], "systemctl stop ssh")
	c.lacks(c.exits(3, "status", others[0].Name, "refused").stdout, "member remove", "member replace")
	c.lacks(c.exits(3, "plan --detailed-exitcode", "partial", others[0].Name).stdout, "No changes")
	c.equal("partial", decode[struct{ Partial bool }](c, c.ok("plan --format json").stdout).Partial, true)

	c.on(others[1], "systemctl stop ssh")
	c.untouched(func() {
		c.exits(1, "restore old.db --yes", "two clusters")
		c.exits(1, "restore --yes --from-member "+a.Name, "has quorum")
	})

	// Only their peer ports show that the others live on.
	c.on(a, "systemctl stop etcd; iptables -A OUTPUT -p tcp --dport 2379 ! -d 127.0.0.1 -j REJECT")
	c.exits(1, "restore old.db --yes", "two clusters")
	c.exits(1, "restore --yes --from-member "+a.Name, "two clusters")
	c.on(a, "iptables -F OUTPUT; systemctl start etcd")
	c.equal("cluster ID", c.members(mainPort, a).Header.ClusterID, id)
	c.hasVoters(c.hosts...)

	// Once they are off, a recovery goes on. When they come back all the same, nothing guesses which cluster is meant.
	for _, h := range others {
		c.check(h.Kill(c.Context()))
	}
	c.ok("restore -T 2 --yes --from-member "+a.Name, "must stay off")
	for _, h := range others {
		c.check(h.Boot(c.Context()))
	}
	c.isHealthy(others...)
	c.exits(1, "backup -o which.db", "unclear", "on "+a.Name+", at revision", others[0].Name+" and "+others[1].Name)
	c.untouched(func() { c.exits(1, "member replace --yes "+a.Name, "unclear") })
	for _, h := range others {
		c.on(h, "systemctl stop etcd")
	}
	for _, h := range others {
		c.ok("member replace --yes " + h.Name)
	}
	c.hasVoters(c.hosts...)
}

// askBeforeLaterRestarts starts a stopped cluster under an inventory that also drops a member.
func askBeforeLaterRestarts(c *cluster) {
	c.deploy()
	for _, h := range c.hosts {
		c.on(h, "systemctl kill -s KILL etcd; systemctl stop etcd")
	}
	c.setEtcd(c.hosts[:2]...)
	c.on(c.hosts[2], "systemctl start --no-block etcd")
	r := c.onTerminal("apply --prune", "y\nn\n")
	c.equal("questions", strings.Count(r.stdout, "Go on?"), 2)
	c.contains(r.stdout, "remove the member", "the rest was not done")
	c.hasVoters(c.hosts...)
}

// onTerminal runs etcdspray with someone at the keyboard.
func (c *cluster) onTerminal(args, typed string) result {
	c.save()
	cmd := c.lab.Command(c.Context(), "script", "-qec", c.binary+" "+args+" -i inventory", "/dev/null")
	cmd.Dir = c.dir
	cmd.Stdin = strings.NewReader(typed)
	cmd.Env = append(cmd.Env, "TERM=dumb")
	return c.capture(cmd)
}

func retryFailedPull(c *cluster) {
	h := c.hosts[0]
	c.setType("docker")
	c.put(h, "/opt/flaky/docker", `#!/bin/sh
if [ "$1" = pull ] && mkdir /run/failed-once 2>/dev/null; then echo 'unexpected EOF' >&2; exit 1; fi
exec /usr/bin/docker "$@"`)
	c.vars["docker_bin_dir"] = "/opt/flaky"
	c.deploy()
	c.on(h, "test -d /run/failed-once")
	c.hasVoters(h)
}
