//go:build e2e

package e2e

import "github.com/etcdspray/etcdspray/internal/lab"

// keepOwners runs etcd as a user of its own, through every operation that writes data or keys.
func keepOwners(c *cluster) {
	a := c.hosts[0]
	c.deploy()
	for _, h := range c.hosts {
		c.put(h, "/etc/systemd/system/etcd.service.d/user.conf", "[Service]\nUser=etcduser")
		c.on(h, `useradd --system etcduser; systemctl daemon-reload; systemctl stop etcd
chown -R etcduser: /var/lib/etcd /etc/ssl/etcd/ssl; chmod 600 /etc/ssl/etcd/ssl/*; systemctl start etcd`)
	}
	const owners = "find /var/lib/etcd /etc/ssl/etcd/ssl ! -user etcduser; stat -c %a /etc/ssl/etcd/ssl/* | sort -u; ps -o user= -C etcd"
	c.isIdempotent()
	c.ok("backup -o saved.db")
	for _, command := range []string{"restore saved.db --yes", "member replace --yes " + a.Name, "certs renew", "certs rotate-ca"} {
		c.ok(command)
		c.hasVoters(c.hosts...)
		for name, found := range c.eachHost(owners) {
			c.equal("owners on "+name+" after "+command, found, "600\netcduser")
		}
	}
	c.isIdempotent()
}

func ignoreHostEnvironment(c *cluster) {
	a := c.hosts[0]
	for _, h := range c.hosts {
		c.put(h, "/etc/environment", "ETCDCTL_API=2\nETCDCTL_ENDPOINTS=http://127.0.0.1:1\nETCDCTL_CACERT=/nowhere\nETCD_NAME=other\n"+
			"DOCKER_HOST=unix:///nowhere")
		c.on(h, "chmod 644 /etc/environment")
	}
	c.useVersions("3.5.36", "")
	c.deploy()
	c.contains(c.on(a, "set -a; . /etc/environment; etcdctl.sh endpoint health 2>&1"), "is healthy")
	c.etcdctl(mainPort, c.hosts, "put", "state", "kept")
	c.useVersions(lab.DefaultEtcd, "")
	c.ok("apply --allow-downtime", "save a snapshot")
	c.setType("docker")
	c.ok("migrate --allow-downtime", "save a snapshot")
	c.check(c.hosts[1].Kill(c.Context()))
	c.ok("restore -T 2 --yes --from-member " + a.Name)
	c.equal("state", c.value(mainPort, "state", a), "kept")
}
