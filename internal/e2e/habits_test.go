//go:build e2e

package e2e

import (
	"os"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// keepOwners runs etcd as a user of its own, through every operation that writes data or keys.
func keepOwners(c *cluster) {
	a := c.hosts[0]
	c.deploy()
	for _, h := range c.hosts {
		c.put(h, "/etc/systemd/system/etcd.service.d/user.conf", "[Service]\nUser=keeper")
		c.on(h, `useradd --system keeper; systemctl daemon-reload; systemctl stop etcd
chown -R keeper: /var/lib/etcd /etc/ssl/etcd/ssl; chmod 600 /etc/ssl/etcd/ssl/*; systemctl start etcd`)
	}
	const owners = "find /var/lib/etcd /etc/ssl/etcd/ssl ! -user keeper; stat -c %a /etc/ssl/etcd/ssl/* | sort -u; ps -o user= -C etcd"
	c.settled()
	c.ok("backup -o saved.db")
	for _, command := range []string{"restore saved.db --yes", "member replace --yes " + a.Name, "certs renew", "certs rotate-ca"} {
		c.ok(command)
		c.hasVoters(c.hosts...)
		for name, found := range c.eachHost(owners) {
			c.equal("owners on "+name+" after "+command, found, "600\nkeeper")
		}
	}
	c.settled()
}

// keepWhatAUnitHas adopts a member that has no listener on loopback, either.
func keepWhatAUnitHas(c *cluster) {
	h := c.hosts[0]
	c.buildByHand("ETCD_LISTEN_CLIENT_URLS=https://@IP:2379\nGOGC=70\n", func(h *lab.Host, _ string) {
		binary, err := os.ReadFile(c.lab.Tool("etcd"))
		c.check(err)
		c.check(os.WriteFile(h.Root+"/usr/local/bin/etcd", binary, 0o755))
		c.on(h, "useradd --system etcd; mkdir /var/lib/etcd; chown -R etcd: /var/lib/etcd /etc/ssl/etcd")
		c.put(h, "/etc/systemd/system/etcd.service", `[Unit]
RequiresMountsFor=/var/lib/etcd
[Service]
Type=notify
User=etcd
Nice=3
EnvironmentFile=/etc/etcd.env
ExecStart=/usr/local/bin/etcd \
  --max-txn-ops 300
[Install]
WantedBy=multi-user.target`)
	})
	c.restartsNothing(func() { c.ok("apply") })
	c.contains(c.on(h, "etcdctl.sh endpoint health 2>&1"), "is healthy")
	for _, wals := range []string{"7", "8"} {
		c.vars["etcd_max_wals"] = wals
		c.ok("apply --allow-downtime")
		c.runs("max-wals", wals, h)
		c.runs("max-txn-ops", "300", h)
		process := c.on(h, "echo $(ps -o user=,nice= -C etcd) $(grep -z ^GOGC /proc/$(pgrep -x etcd)/environ | tr -d '\\0')")
		c.equal("the process", process, "etcd 3 GOGC=70")
		c.contains(c.on(h, "systemctl show -p RequiresMountsFor etcd"), "/var/lib/etcd")
		c.settled()
	}
}

func keepWhatAPodHas(c *cluster) {
	h := c.hosts[0]
	c.deploy()
	const manifest = "/etc/kubernetes/manifests/etcd.yaml"
	c.on(h, `sed -e '/Written by/d; s/memory: 100Mi/memory: 123Mi/; s/failureThreshold: 8/failureThreshold: 9/' \
  -e 's|^    volumeMounts:|&\n    - {name: extra, mountPath: /extra}|; s|^  volumes:|&\n  - {name: extra, hostPath: {path: /srv}}|' `+
		manifest+" >/root/etcd.yaml; mv /root/etcd.yaml "+manifest)
	const hasExtra = "grep -c ' /extra ' /proc/$(pgrep -x etcd)/mountinfo 2>/dev/null || :"
	c.eventually("the pod has the volume", func() bool { return c.on(h, hasExtra) == "1" })
	c.isHealthy(h)
	c.ok("plan -e etcd_max_wals=7", "do not keep livenessProbe")
	for _, wals := range []string{"7", "8"} {
		c.vars["etcd_max_wals"] = wals
		c.ok("apply --allow-downtime")
		c.runs("max-wals", wals, h)
		c.equal("mounts of the volume", c.on(h, hasExtra), "1")
		c.contains(c.on(h, "cat "+manifest), "123Mi")
		c.settled()
	}
}

func followNodeName(c *cluster) {
	h := c.hosts[0]
	c.deploy()
	c.vars["kube_override_hostname"] = "renamed"
	c.untouched(func() { c.exits(1, "apply", "--allow-downtime") })
	c.ok("apply --allow-downtime")
	c.contains(c.on(h, "pgrep -a -x kubelet"), "--hostname-override=renamed")
	c.hasVoters(h)
	c.settled()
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
		c.untouched(func() {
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
	c.settled()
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
