//go:build e2e

package e2e

import "strings"

// repairCertificates rotates the CA under writes, and brings back a cluster that rebooted with expired certificates.
func repairCertificates(c *cluster) {
	first := c.hosts[0]
	c.enableEventsFor("docker")
	c.setEtcd(c.hosts...)
	c.ok("apply")
	c.ok("certs")
	c.exits(3, "certs --warn-days 40000", "expires soon")

	oldCA := c.ca(first)
	_, cert, key := adminFiles(c.hosts)
	c.write("old.crt", c.on(first, "cat "+strings.TrimPrefix(cert, first.Root)))
	c.write("old.key", c.on(first, "cat "+strings.TrimPrefix(key, first.Root)))
	oldClient := func() int {
		args := []string{"--cert", c.path("old.crt"), "--key", c.path("old.key"), "--command-timeout", "2s", "get", "x"}
		return c.tryEtcdctl(mainPort, c.hosts, args...).code
	}
	c.equal("the old client's exit code", oldClient(), 0)
	c.changesNothing(func() {
		c.ok("certs rotate-ca --check")
		c.ok("certs renew --check")
	})
	c.underWrites("rotate the CA", c.hosts, func() {
		c.killAt("since it started) took", "certs rotate-ca")
		c.exits(3, "status", "certs rotate-ca")
		c.ok("certs rotate-ca")
	})
	if newCA := c.ca(first); strings.Contains(newCA, oldCA) || oldClient() == 0 {
		c.Fatal("the old CA is still trusted")
	}
	if listed := c.ok("certs").stdout; strings.Contains(listed, "not in use") {
		c.Fatalf("the rotation left files behind:\n%s", listed)
	}
	c.isIdempotent()

	c.etcdctl(mainPort, c.hosts, "put", "state", "kept")
	c.expire(first, c.hosts...)
	c.exits(3, "status", "expired on", "certs renew")
	for _, h := range c.hosts {
		c.check(h.Kill(c.Context()))
	}
	for _, h := range c.hosts {
		c.check(h.Boot(c.Context()))
	}
	c.exits(3, "certs", "expired")
	c.ok("certs renew")
	c.hasVoters(c.hosts...)
	c.equal("state", c.value(mainPort, "state", first), "kept")
	c.ok("certs")
	c.isIdempotent()
}

// rotateOnceMembersAnswer meets a member as it is right after a boot: it runs, and answers nobody.
func rotateOnceMembersAnswer(c *cluster) {
	h := c.hosts[0]
	c.deploy()
	oldCA := c.ca(h)
	c.on(h, "pkill -STOP -x etcd")
	c.repairAt("wait until every member is healthy", "certs rotate-ca --allow-downtime", func() { c.on(h, "pkill -CONT -x etcd") })
	c.equal("the old CA is trusted", strings.Contains(c.ca(h), oldCA), false)
	c.isHealthy(h)
}

func useOwnCertificates(c *cluster) {
	h := c.hosts[0]
	c.vars["cert_management"] = "none"
	c.setEtcd(h)
	c.changesNothing(func() { c.exits(1, "apply", "cert_management is none") })
	ca := c.newAuthority()
	delete(ca.files, "ca-key.pem")
	ca.install(h)
	c.on(h, "mv /etc/ssl/etcd/ssl/member-*-key.pem /root/")
	c.changesNothing(func() { c.exits(1, "apply", "member-"+h.Name+".pem is missing") })
	c.on(h, "mv /root/*.pem /etc/ssl/etcd/ssl/")
	before := c.on(h, "sha256sum /etc/ssl/etcd/ssl/*")
	c.ok("apply")
	c.hasVoters(h)
	c.equal("certificates", c.on(h, "sha256sum /etc/ssl/etcd/ssl/*"), before)
	c.isIdempotent()
}

func leaveKeysOnTheHost(c *cluster) {
	h := c.hosts[0]
	c.deploy()
	c.on(h, "echo 'Defaults log_input, log_output, !compress_io' >/etc/sudoers.d/log")
	isLogged := func(key string) bool {
		return c.on(h, "grep -rlF -e \"$(sed -n 9p /etc/ssl/etcd/ssl/"+key+")\" /var/log/sudo-io || :") != ""
	}
	for _, command := range []string{
		"status", "certs", `plan -e {"etcd_cert_alt_ips":["10.1.2.3"]}`, "apply", "backup -o saved.db", "certs renew --check",
	} {
		c.ok(command)
		c.equal("the CA's key, or the member's, in the log of "+command, isLogged("ca-key.pem") || isLogged("member-*-key.pem"), false)
	}
	c.ok("certs renew")
	c.equal("the CA's key in the log of a command that signs", isLogged("ca-key.pem"), true)
}
