//go:build e2e

package e2e

import "strings"

func noticeEditedDataDir(c *cluster) {
	h := c.hosts[0]
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.deploy()
	c.etcdctl(mainPort, c.hosts, "put", "state", "kept")
	const edit = "sed -i 's|^ETCD_DATA_DIR=.*|&2|' /etc/etcd.env /etc/etcd-events.env"
	c.on(h, edit)
	c.equal("problems", strings.Count(c.exits(3, "status").stdout, "another data-dir"), 2)
	c.exits(3, "plan --detailed-exitcode", "data-dir")
	c.restartsNothing(func() { c.ok("apply") })
	c.ok("status")

	c.on(h, "systemctl stop etcd etcd-events; "+edit)
	c.exits(3, "status", "another data-dir")
	c.ok("apply")
	c.equal("state", c.value(mainPort, "state", h), "kept")
	c.isIdempotent()
}

func respectDropIns(c *cluster) {
	h := c.hosts[0]
	c.vars["etcd_cert_dir"] = `"/etc/ssl/it's here"`
	c.deploy()
	c.isIdempotent()

	const dir = "/etc/systemd/system/etcd.service.d/"
	c.put(h, dir+"limit.conf", "[Service]\nEnvironment=ETCD_MAX_TXN_OPS=256 'ETCD_LOG_LEVEL=debug'")
	c.on(h, "systemctl daemon-reload; systemctl restart etcd")
	c.isIdempotent()

	c.put(h, "/etc/default/etcd", "ETCD_MAX_WALS=9")
	c.put(h, dir+"more.conf", "[Service]\nEnvironmentFile=-/etc/default/etcd")
	c.ok("apply --allow-downtime", dir+"more.conf")
	c.runs("max-wals", "9", h)
	c.runs("max-txn-ops", "256", h)
	c.isIdempotent()
	c.changesNothing(func() { c.exits(1, "apply --allow-downtime -e etcd_max_wals=7", "/etc/default/etcd sets max-wals") })

	c.on(h, "systemctl set-environment ETCD_GRPC_KEEPALIVE_TIMEOUT=30s; systemctl restart etcd")
	c.exits(1, "apply --allow-downtime", "grpc-keepalive-timeout", "DefaultEnvironment")
}

func repairModes(c *cluster) {
	h := c.hosts[0]
	c.deploy()
	const files = "$(ls /etc/etcd.env /etc/ssl/etcd/ssl/*-key.pem /etc/kubernetes/{manifests/*,ssl/etcd/*.key} 2>/dev/null || :)"
	before := c.on(h, "stat -c '%n %a %U %G' "+files)
	c.on(h, "set -- "+files+`; chmod 666 "$1" "$2"; shift 2; chown nobody "$@"`)
	c.exits(3, "plan --detailed-exitcode --diff", "0666", "nobody")
	c.restartsNothing(func() { c.ok("apply") })
	c.equal("modes", c.on(h, "stat -c '%n %a %U %G' "+files), before)
	c.isIdempotent()
}

func followNodeName(c *cluster) {
	h := c.hosts[0]
	c.deploy()
	c.vars["kube_override_hostname"] = "renamed"
	c.changesNothing(func() { c.exits(1, "apply", "--allow-downtime") })
	c.ok("apply --allow-downtime")
	c.contains(c.on(h, "pgrep -a -x kubelet"), "--hostname-override=renamed")
	c.hasVoters(h)
	c.isIdempotent()
}
