//go:build e2e

package e2e

import (
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// handOverFromBootstrap goes on to the API servers' own guards.
func handOverFromBootstrap(c *cluster) {
	temporary, servers, permanent := c.hosts[0], c.hosts[1:3], c.hosts[3:]
	c.useExample("bootstrap")
	c.ok("apply")
	c.hasVoters(temporary)
	c.isWired(servers, temporary)
	c.putObject(servers[0], "early")
	c.isIdempotent()

	before := c.read("inventory/hosts.ini")
	c.write("inventory/hosts.ini", strings.ReplaceAll(before, "#n", "n"))
	c.apiAnswers(servers, func() {
		// With an API server left out, the others gain the new members, and the bootstrap member stays.
		c.ok("apply --limit !"+servers[1].Name, "keeps a stale list")
		c.hasVoters(append([]*lab.Host{temporary}, permanent...)...)
		endpoints := urls(mainPort, append([]*lab.Host{temporary}, permanent...)...)
		c.contains(c.on(servers[0], "pgrep -a -x kube-apiserver"), strings.Join(endpoints, ","))
		c.exits(3, "status", "on "+servers[1].Name+" is stale")
		c.ok("apply")
	})
	c.hasVoters(permanent...)
	c.isWired(servers, permanent...)
	c.hasObject(servers[1], "early")
	c.equal("the bootstrap host", c.on(temporary, "pgrep -x etcd || ls -d /var/lib/etcd.aside-*/member/wal | wc -l"), "1")
	c.isIdempotent()

	after := c.read("inventory/hosts.ini")
	c.write("inventory/hosts.ini", "[etcd_bootstrap]\n"+temporary.Name+" ansible_user=deploy ansible_host="+temporary.IP+"\n")
	c.changesNothing(func() { c.exits(1, "apply", "bootstraps no second one") })
	c.write("inventory/hosts.ini", after)
	guardAPIServers(c, servers, permanent)
}

func guardAPIServers(c *cluster, servers, members []*lab.Host) {
	const manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml"
	// An endpoint that a server cannot reach is not wired.
	c.vars["etcd_events_cluster_enabled"] = "true"
	before := c.eachHost("cat " + manifest)
	c.on(servers[0], "iptables -A OUTPUT -p tcp --dport 2383 -j REJECT")
	c.exits(1, "apply", "does not answer from this host")
	c.equal("manifests", c.eachHost("cat "+manifest), before)

	// One that only the API server's process cannot reach passes the probe, and is rolled back.
	c.on(servers[0], "iptables -F OUTPUT; iptables -A OUTPUT -p tcp --dport 2383 -m owner --uid-owner root -j REJECT")
	c.apiAnswers(servers, func() { c.exits(1, "apply", "was rolled back") })
	c.equal("manifests", c.eachHost("cat "+manifest), before)
	c.kubectl(servers[0], "get --raw /readyz")
	c.on(servers[0], "iptables -F OUTPUT")

	// A member can go while no API server runs, though the run cannot end well.
	delete(c.vars, "etcd_events_cluster_enabled")
	for _, h := range servers {
		c.on(h, "systemctl stop kubelet; kill -9 $(pgrep -x kube-apiserver)")
	}
	c.exits(1, "member remove --yes "+members[0].Name, "ConfigMap cannot be read", "the API server is not ready")
	c.hasVoters(members[1:]...)
	c.equal("the manifest", etcdURL.FindAllString(c.on(servers[1], "grep etcd-servers= "+manifest), -1), urls(mainPort, members[1:]...))
}

// finishRewiring meets what a run leaves that is killed while it restarts the only API server: no process, and a stale ConfigMap.
func finishRewiring(c *cluster) {
	h := c.hosts[0]
	c.groups["kube_control_plane"] = c.hosts
	c.setEtcd(h)
	c.ok("apply")
	c.on(h, `export KUBECONFIG=/etc/kubernetes/admin.conf
kubectl -n kube-system get configmap kubeadm-config -o yaml | sed s/:2379/:2378/ | kubectl replace -f -
systemctl stop kubelet; kill -9 $(pgrep -x kube-apiserver)
mkdir -p /run/etcdspray; touch /run/etcdspray/kube-apiserver.restart`)
	c.ok("apply")
	c.isWired(c.hosts, h)
	c.isIdempotent()
}

// changeUnderAPIServer upgrades, replaces a dead host by a new one, and moves etcd onto the control plane and off again.
func changeUnderAPIServer(c *cluster) {
	server, members, spare := c.hosts[:1], c.hosts[1:4], c.hosts[4]
	c.useVersions("3.5.36", "")
	c.groups["kube_control_plane"] = server
	c.setEtcd(members...)
	c.ok("apply")
	c.putObject(server[0], "proof")
	change := func(args string, voters ...*lab.Host) {
		c.underWrites(args, voters, func() { c.ok(args) })
		c.isWired(server, voters...)
		c.hasObject(server[0], "proof")
		c.isIdempotent()
	}
	c.useVersions(lab.DefaultEtcd, "")
	change("apply", members...)

	c.check(members[0].Kill(c.Context()))
	members = []*lab.Host{members[1], members[2], spare}
	c.setEtcd(members...)
	change("member replace etcd1 --yes", members...)

	c.setType("kubeadm")
	change("migrate --prune", server...)
	for _, h := range members {
		c.isCleared(h, "/var/lib/etcd")
	}
	c.setType("host")
	change("migrate --prune", members...)
}
