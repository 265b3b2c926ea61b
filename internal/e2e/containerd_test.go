//go:build e2e

package e2e

import "github.com/etcdspray/etcdspray/internal/lab"

// configurePackagedContainerd has a host as Docker's own packages leave it: CRI is off, and Docker stops with containerd.
func configurePackagedContainerd(c *cluster) {
	h := c.hosts[0]
	c.on(h, `echo 'disabled_plugins = ["cri"]' >/etc/containerd/config.toml
		mkdir -p /etc/systemd/system/docker.service.d
		printf '[Unit]\nRequires=containerd.service\n' >/etc/systemd/system/docker.service.d/requires.conf
		systemctl daemon-reload && systemctl restart containerd docker`)
	c.vars["etcd_deployment_type"], c.vars["container_manager"] = "docker", "docker"
	c.setEtcd(h)
	c.ok("apply")

	c.groups["kube_control_plane"] = c.hosts
	c.changesNothing(func() { c.exits(1, "apply", "containerd has CRI turned off") })
	c.restartsNothing(func() { c.exits(1, "apply --skip-tags preflight", "is not restarted while it runs containers") })
	c.hasVoters(h)

	c.ok("reset --yes")
	c.ok("apply", "configure containerd for the kubelet")
	c.contains(c.on(h, "crictl -r unix:///run/containerd/containerd.sock info"), lab.RegistryAddress+"/pause:")
	c.putObject(h, "proof")
	c.hasObject(h, "proof")
	c.isIdempotent()
}
