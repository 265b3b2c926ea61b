//go:build e2e

package e2e

import (
	"os"
	"strings"
)

type drillReport struct {
	Host     string
	Revision int64
	Kinds    map[string]int `json:"keys_by_kind"`
	Served   bool           `json:"keys_served"`
}

const drillTraces = "find /var/backups -name '*drill*'; pgrep -x drill || :"

func drillBesideLiveCluster(c *cluster) {
	h := c.hosts[0]
	c.deploy()
	for _, key := range []string{"/registry/secrets/a/x", "/registry/secrets/b/x", "/registry/pods/a/gone", "/registry/minions/n"} {
		c.etcdctl(mainPort, c.hosts, "put", key, "v")
	}
	c.etcdctl(mainPort, c.hosts, "del", "/registry/pods/a/gone")
	c.fill(30, c.hosts...)
	want := drillReport{h.Name, c.revision(h), map[string]int{"secrets": 2, "nodes": 1, "other": 30}, true}
	c.ok("backup -o saved.db")
	drill := "backup drill saved.db --limit " + h.Name
	isClean := func() {
		c.eventually("the drill has cleaned up", func() bool { return c.on(h, drillTraces) == "" })
	}

	terms := c.statuses(mainPort, c.hosts...)
	c.restartsNothing(func() {
		c.underWrites("a drill", c.hosts, func() {
			c.equal("the report", decode[drillReport](c, c.ok(drill+" --format json").stdout), want)
		})
	})
	c.equal("what is left", c.on(h, drillTraces), "")
	c.equal("the leader", c.statuses(mainPort, c.hosts...)[0].Status.Leader, terms[0].Status.Leader)

	// A lone etcd that is held up shows where it listens, and what else notices it.
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		c.on(h, "systemd-run -q sh -c 'until pkill -STOP -x drill; do :; done'")
		cmd := c.command(strings.Fields(drill)...)
		c.check(cmd.Start())
		c.eventually("the lone etcd is held up", func() bool { return strings.HasPrefix(c.on(h, "ps -o stat= -C drill || :"), "T") })
		c.ok("status")
		c.exits(1, drill, "another drill")
		c.check(cmd.Process.Signal(signal))
		_ = cmd.Wait()
		ports := c.on(h, "pkill -CONT -x drill || :; while pgrep -x drill >/dev/null; do ss -Hltunp | grep drill || :; done")
		c.equal("its ports", ports, "")
		isClean()
	}

	c.on(h, "mkdir /srv/small; mount -t tmpfs -o size=100M tmpfs /srv/small")
	c.failsWith(1, "task-failed", drill+" --scratch-dir /srv/small", "KiB are needed")
	c.equal("what is left", c.on(h, "ls -A /srv/small"), "")

	c.etcdctl(mainPort, c.hosts, "user", "add", "root:sesame")
	c.etcdctl(mainPort, c.hosts, "auth", "enable")
	c.vars["etcdspray_etcd_user"], c.vars["etcdspray_etcd_password"] = "root", "sesame"
	c.ok("backup -o guarded.db")
	c.ok("backup drill guarded.db", "counted in the file alone")
}

func drillEachVersion(c *cluster) {
	c.setEtcd(c.hosts...)
	for _, version := range []string{"3.4.23", "3.5.36", "3.6.17", "3.7.4"} {
		c.useVersions(version, "")
		c.ok("apply --allow-downtime")
		c.etcdctl(mainPort, c.hosts, "put", "/versions/"+version, "v")
		c.ok("backup -o " + version + ".db")
		c.ok("backup drill "+version+".db", "etcd "+version+" started", "/versions/")
	}
	c.exits(1, "backup drill 3.4.23.db", "cannot take over")
	c.contains(c.ok("backup list --hosts").stdout, "before a change")
}
