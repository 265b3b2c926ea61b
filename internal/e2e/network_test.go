//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// keepAddressesApart gives each host one address for SSH, another to listen on, and a name to be dialled by.
func keepAddressesApart(c *cluster) {
	var names strings.Builder
	for _, h := range c.hosts {
		fmt.Fprintf(&names, "%s %s.etcd.test\n", secondAddress(h), h.Name)
		c.hostVars[h] = fmt.Sprintf("ip=%s etcd_access_address=%s.etcd.test", secondAddress(h), h.Name)
	}
	for _, h := range c.hosts {
		c.on(h, fmt.Sprintf("ip address add %s/24 dev eth0; echo '%s' >>/etc/hosts", secondAddress(h), &names))
	}
	c.setEtcd(c.hosts...)
	c.ok("apply")
	a, b := c.hosts[0], c.hosts[1]
	healthy := c.on(a, "etcdctl.sh endpoint health --cluster 2>&1 | grep -c '^https://n[0-9]*.etcd.test:2379 is healthy'")
	c.equal("healthy members, by their advertised URLs", healthy, "3")
	c.equal("listeners", c.on(a, "ss -ltnH '( sport = 2379 or sport = 2380 )' | awk '{print $4}' | sort | xargs"),
		fmt.Sprintf("%s:2379 %[1]s:2380 127.0.0.1:2379", secondAddress(a)))
	c.isIdempotent()

	// More URLs on a live member reissue its certificate alone, under the same CA.
	certificates := func() []string { return strings.Split(c.on(b, "cd /etc/ssl/etcd/ssl; sha256sum *"), "\n") }
	before := certificates()
	peerURL := "https://" + a.IP + ":2390"
	clientURL := "https://[" + a.IPv6 + "]:2379"
	c.hostVars[a] += fmt.Sprintf(` etcd_additional_peer_urls="['%s']"`, peerURL)
	c.hostVars[a] += fmt.Sprintf(` etcd_additional_client_urls="['%s', 'https://alias.etcd.test:2379']"`, clientURL)
	c.ok("apply")
	changed := slices.DeleteFunc(certificates(), func(line string) bool { return slices.Contains(before, line) })
	c.equal("reissued files", len(changed), 1)
	c.contains(changed[0], "member-"+a.Name+".pem")
	c.contains(c.on(b, "etcdctl.sh member list"), peerURL, clientURL)
	c.contains(c.on(b, "grep ^ETCD_INITIAL_CLUSTER= /etc/etcd.env"), "etcd1="+peerURL)
	c.contains(c.on(b, "etcdctl.sh --endpoints '"+clientURL+"' endpoint health 2>&1"), "is healthy")
	c.isIdempotent()
}

// ipv6ThroughBastion has no IPv4 between the members, no route from the controller, and no port forwarding on them.
func ipv6ThroughBastion(c *cluster) {
	bastion, members := c.hosts[0], c.hosts[1:]
	c.on(bastion, "echo 'Port 2222' >/etc/ssh/sshd_config.d/port.conf; systemctl restart ssh")
	knownHosts, err := os.OpenFile(c.lab.KnownHostsFile(), os.O_APPEND|os.O_WRONLY, 0)
	c.check(err)
	_, err = fmt.Fprintf(knownHosts, "[%s]:2222 %s\n", bastion.IP, c.on(bastion, "cat /etc/ssh/ssh_host_ed25519_key.pub"))
	c.check(errors.Join(err, knownHosts.Close()))
	var inventory strings.Builder
	fmt.Fprintf(&inventory, "bastion ansible_host=%s ansible_port=2222 ansible_user=root ansible_ssh_private_key_file=%s\n[etcd]\n",
		bastion.IP, c.lab.KeyFile())
	for _, h := range members {
		c.on(h, fmt.Sprintf(`echo 'AllowTcpForwarding no' >/etc/ssh/sshd_config.d/forward.conf; systemctl restart ssh
ip -4 address flush dev eth0; ip -6 route add blackhole %s/128`, lab.ControllerIPv6))
		fmt.Fprintf(&inventory, "%s ansible_host=%s ip6=%[2]s ansible_user=deploy\n", h.Name, h.IPv6)
	}
	c.write("inventory/hosts.ini", inventory.String())
	c.vars["ipv4_stack"] = "false"
	c.vars["ipv6_stack"] = "true"
	c.ok("apply")
	healthy := c.on(members[0], `etcdctl.sh endpoint health --cluster 2>&1 | grep -c '^https://\[fd77::[0-9]*\]:2379 is healthy'`)
	c.equal("healthy members", healthy, "3")
	c.vars["etcd_snapshot_count"] = "55"
	c.ok("apply")
	c.runs("snapshot-count", "55", members...)
	c.ok("status")
	c.ok("backup -o through.db")
	c.isIdempotent()
}

// refuseUnreachableAddress mistypes the address of every member, of a new member, and moves a listener behind a firewall.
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
	c.exits(1, "apply --skip-tags preflight", "cannot reach", deadAddress(2))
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
	c.isIdempotent()
}

// correctFailedFirstStart leaves every member with data, and with a member list under which none can ever lead.
func correctFailedFirstStart(c *cluster) {
	c.setEtcd(c.hosts...)
	for i, h := range c.hosts {
		c.hostVars[h] = "access_ip=" + deadAddress(i)
	}
	c.changesNothing(func() { c.exits(1, "apply", "cannot be reached at "+deadAddress(0)) })
	c.exits(1, "apply --skip-tags preflight", "cannot reach", deadAddress(0))
	clear(c.hostVars)
	c.ok("apply")
	c.hasVoters(c.hosts...)
	c.isIdempotent()
}

// correctPortCollision has the main cluster hold the events cluster's port, as a run that failed half-way leaves it.
func correctPortCollision(c *cluster) {
	c.vars["etcd_listen_metrics_urls"] = "http://0.0.0.0:2382"
	c.deploy()
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.changesNothing(func() { c.exits(2, "apply", "2382") })
	c.vars["etcd_listen_metrics_urls"] = "http://0.0.0.0:2381"
	c.ok("apply --allow-downtime")
	c.hasVoters(c.hosts...)
	c.isIdempotent()
}
