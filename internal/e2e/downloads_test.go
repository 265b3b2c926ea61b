//go:build e2e

package e2e

// deployDockerFromBundle checks that the host asks no mirror and no registry, and that a damaged bundle changes nothing.
func deployDockerFromBundle(c *cluster) {
	h := c.hosts[0]
	c.setType("docker")
	c.setEtcd(h)
	c.vars["etcd_memory_limit"] = "3Gi"
	c.vars["etcd_cpu_limit"] = "300m"
	c.ok("artifacts pull -o bundle")
	image := "bundle/" + decode[struct{ Images []struct{ Path string } }](c, c.read("bundle/bundle.json")).Images[0].Path
	whole := c.read(image)
	c.write(image, whole[:len(whole)/2])
	c.changesNothing(func() { c.exits(1, "apply --artifacts bundle", "is damaged") })
	c.write(image, whole)
	c.ok("apply --artifacts bundle")
	c.hasVoters(h)
	c.equal("requests from the host", c.lab.Registry.Count(h.IP, "")+c.lab.Mirror.Count(h.IP, ""), 0)
	c.equal("limits", c.on(h, "docker inspect -f '{{.HostConfig.Memory}} {{.HostConfig.CpuShares}}' etcd1"), "3221225472 300")
	c.isIdempotent("--artifacts bundle")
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
