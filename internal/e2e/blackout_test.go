//go:build e2e

package e2e

// applyRightAfterBlackout begins before the kubelets have started etcd, with one host back on a new system.
func applyRightAfterBlackout(c *cluster) {
	reinstalled, survivors := c.hosts[0], c.hosts[1:]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts, c.hosts
	c.vars["etcd_deployment_type"] = "kubeadm"
	c.setEtcd(c.hosts...)
	c.ok("apply")
	c.putObject(reinstalled, "kept")
	for _, h := range survivors {
		c.put(h, "/etc/systemd/system/kubelet.service.d/slow.conf", "[Service]\nExecStartPre=/bin/sleep 15")
		c.check(h.Kill(c.Context()))
	}
	c.check(reinstalled.Wipe(c.Context()))
	for _, h := range survivors {
		c.check(h.Boot(c.Context()))
	}
	c.ok("apply", "start etcd", "wait until the nodes are Ready")
	for _, h := range survivors {
		starts := c.on(h, "journalctl -b -q -u containerd | grep -c 'CreateContainer.*Name:etcd.*returns'")
		c.equal("etcd's starts since the boot", starts, "1")
	}
	c.hasVoters(c.hosts...)
	c.areReady(reinstalled, c.hosts...)
	c.hasObject(reinstalled, "kept")
}

// recoverAfterBootWithoutQuorum has to restart static pods under a kubelet that has never reached the API.
func recoverAfterBootWithoutQuorum(c *cluster) {
	survivor, lost := c.hosts[0], c.hosts[1]
	c.groups["kube_control_plane"] = c.hosts
	c.vars["etcd_deployment_type"], c.vars["kube_network_plugin"], c.vars["dns_mode"] = "kubeadm", "none", "none"
	c.setEtcd(c.hosts...)
	c.ok("apply")
	c.putObject(survivor, "kept")
	// A member notes that a write is committed only along with the next one.
	c.putObject(survivor, "last")
	c.ok("status")
	c.check(survivor.Kill(c.Context()))
	c.check(lost.Kill(c.Context()))
	c.check(survivor.Boot(c.Context()))
	c.eventually("the kubelet starts etcd and the API server", func() bool {
		_, err := survivor.Run(c.Context(), "pgrep -x etcd && pgrep -x kube-apiserver")
		return err == nil
	})
	c.groups["kube_control_plane"] = c.hosts[:1]
	c.setEtcd(survivor)
	c.ok("restore --yes --from-member " + survivor.Name)
	c.hasVoters(survivor)
	c.hasObject(survivor, "kept")
}

// changeKubeletAfterDowntime needs the API just after the only member's pod, and so the API server's storage, has been away.
func changeKubeletAfterDowntime(c *cluster) {
	h := c.hosts[0]
	c.groups["kube_control_plane"] = c.hosts
	c.vars["etcd_deployment_type"], c.vars["kube_network_plugin"], c.vars["dns_mode"] = "kubeadm", "none", "none"
	c.setEtcd(h)
	c.ok("apply")
	c.vars["etcd_snapshot_count"], c.vars["kubelet_max_pods"] = "2468", "57"
	c.ok("apply --allow-downtime")
	c.runs("snapshot-count", "2468", h)
	c.contains(c.kubectl(h, "-n kube-system get configmap kubeadm-config -o yaml"), "2468")
	c.equal("the node's capacity", c.kubectl(h, "get node "+h.Name+" -o jsonpath={.status.capacity.pods}"), "57")
}
