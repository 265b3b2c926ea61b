//go:build e2e

package e2e

import (
	"os"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// adopt applies with no version or type in the inventory, and then changes one setting.
func (c *cluster) adopt(version string) {
	c.useVersions(version, "")
	pinned := c.read("inventory/group_vars/all/lab.yml")
	c.write("inventory/group_vars/all/lab.yml", strings.Replace(pinned, "etcd_version:", "was:", 1))
	identity := func() memberList {
		list := c.members(mainPort, c.hosts...)
		slices.SortFunc(list.Members, func(a, b member) int { return strings.Compare(a.Name, b.Name) })
		return list
	}
	const kept = "cat /etc/etcd.env /etc/systemd/system/etcd.service /etc/ssl/etcd/ssl/*; " + processesScript
	before := c.eachHost(kept)
	members := identity()
	ca := c.ca(c.hosts[0])
	c.ok("apply")
	c.equal("settings, certificates and processes", c.eachHost(kept), before)
	c.ok("status")
	c.isIdempotent()

	c.vars["etcd_max_wals"] = "7"
	c.underWrites("reconfigure an adopted cluster", c.hosts, func() { c.ok("apply") })
	c.runs("max-wals", "7", c.hosts...)
	c.equal("members", identity(), members)
	c.equal("the CA", c.ca(c.hosts[0]), ca)
	c.equal("version", c.statuses(mainPort, c.hosts[0])[0].Status.Version, version)
	c.isIdempotent()
}

func adoptOldKubespray(c *cluster) {
	c.buildOldKubespray()
	c.adopt("3.4.23")
}

func adoptNewKubespray(c *cluster) {
	c.buildNewKubespray()
	c.adopt(lab.DefaultEtcd)
}

// keepAdoptedUnitSettings adopts a member that has no listener on loopback, either.
func keepAdoptedUnitSettings(c *cluster) {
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
a line that systemd passes over
User=etcd
Nice=3
EnvironmentFile=/etc/etcd.env
ExecStart=/usr/local/bin/etcd \
# --max-txn-ops 200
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
		c.isIdempotent()
	}
}

func keepAdoptedPodSettings(c *cluster) {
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
		c.isIdempotent()
	}
}
