//go:build e2e

package e2e

// workWithAuthentication names etcd's user by a password, and then by a certificate.
func workWithAuthentication(c *cluster) {
	a := c.hosts[0]
	c.deploy()
	asRoot := func(args ...string) string {
		return c.etcdctl(mainPort, c.hosts, append([]string{"--user", "root:open sesame"}, args...)...)
	}
	c.etcdctl(mainPort, c.hosts, "user", "add", "root:open sesame")
	c.etcdctl(mainPort, c.hosts, "auth", "enable")
	asRoot("put", "state", "saved")

	commands := []string{"defrag", "member replace --yes " + a.Name, "apply -e etcd_max_wals=7", "restore saved.db --yes"}
	c.vars["etcdspray_etcd_user"] = "root"
	c.vars["etcdspray_etcd_password"] = "open sesame"
	c.ok("backup -o saved.db")
	for _, login := range [][2]string{{`""`, `""`}, {"root", "mistyped"}} {
		c.vars["etcdspray_etcd_user"] = login[0]
		c.vars["etcdspray_etcd_password"] = login[1]
		c.changesNothing(func() {
			c.exits(3, "status", "etcdspray_etcd_user")
			for _, command := range append(commands, "backup -o denied.db", "certs rotate-ca") {
				c.exits(1, command, "etcdspray_etcd_user")
			}
		})
	}

	c.vars["etcdspray_etcd_password"] = "open sesame"
	for _, command := range commands {
		c.lacks(c.ok(command).stderr, "sesame")
	}
	c.ok("status")
	delete(c.vars, "etcdspray_etcd_password")
	c.ok("backup -o by-certificate.db")
	c.ok(commands[1])
	c.equal("state", asRoot("get", "state", "--print-value-only"), "saved")
	c.isIdempotent()
}
