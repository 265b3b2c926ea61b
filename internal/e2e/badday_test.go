//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func (c *cluster) value(port int, key string, via ...*lab.Host) string {
	c.Helper()
	return c.etcdctl(port, via, "get", key, "--print-value-only")
}

func (c *cluster) revision(h *lab.Host) int64 {
	return c.statuses(mainPort, h)[0].Status.Header.Revision
}

// recoverData restores a backup in place, and then loses two of the three hosts.
func recoverData(c *cluster) {
	survivor := c.hosts[2]
	c.vars["etcd_events_cluster_enabled"] = "true"
	c.setEtcd(c.hosts...)
	c.ok("apply")
	for _, port := range c.ports() {
		c.etcdctl(port, c.hosts, "put", "state", "saved")
	}
	c.ok("backup -o main.db")
	c.ok("backup --events -o events.db")
	info, err := os.Stat(c.path("main.db"))
	c.check(err)
	c.equal("mode", info.Mode().Perm(), os.FileMode(0o600))
	c.check(c.lab.Command(c.Context(), c.lab.Tool("etcdutl"), "snapshot", "status", c.path("main.db")).Run())
	for _, port := range c.ports() {
		c.etcdctl(port, c.hosts, "put", "state", "later")
	}

	c.write("cut.db", c.read("main.db")[:8192])
	c.untouched(func() {
		c.exits(2, "restore cut.db --yes", "cut short")
		c.exits(2, "restore events.db --yes", "--events")
		c.exits(1, "restore --yes --from-member "+survivor.Name, "has quorum")
		c.ok("restore main.db --check", "on the restored data")
	})
	before := c.revision(survivor)
	c.killAt("on the restored data ...", "restore main.db --yes")
	c.exits(1, "apply", "restore of etcd was cut short")
	c.ok("restore main.db --yes")
	c.hasVoters(c.hosts...)
	c.equal("main and events", c.value(mainPort, "state", survivor)+c.value(eventsPort, "state", survivor), "savedlater")
	if after := c.revision(survivor); after < before+1e9/2 {
		c.Fatalf("the revision went from %d to %d", before, after)
	}
	c.ok("restore events.db --events --yes")
	c.equal("events", c.value(eventsPort, "state", survivor), "saved")
	c.settled()

	for _, port := range c.ports() {
		c.etcdctl(port, c.hosts[2:], "put", "state", "last")
	}
	c.check(c.hosts[0].Wipe(c.Context()))
	c.check(c.hosts[1].Kill(c.Context()))
	c.eventually("status sees the loss", func() bool { return strings.Contains(c.run("status").stdout, "quorum is lost") })
	c.exits(3, "status", "on "+survivor.Name+" is furthest ahead", "restore --from-member")
	c.check(c.hosts[1].Wipe(c.Context()))
	c.untouched(func() { c.exits(1, "apply", "quorum is lost") })
	c.ok("restore --yes --from-member " + survivor.Name)
	c.hasVoters(c.hosts...)
	c.equal("main and events", c.value(mainPort, "state", c.hosts[0])+c.value(eventsPort, "state", c.hosts[0]), "lastlast")
	c.ok("status")
	c.settled()
}

// expire signs every leaf on the hosts again, with a date that has passed.
func (c *cluster) expire(caHost *lab.Host, hosts ...*lab.Host) {
	caFile, _, _ := adminFiles([]*lab.Host{caHost})
	ca, err := tls.LoadX509KeyPair(caFile, strings.NewReplacer(".pem", "-key.pem", ".crt", ".key").Replace(caFile))
	c.check(err)
	for _, h := range hosts {
		files, err := filepath.Glob(h.Root + strings.TrimPrefix(filepath.Dir(caFile), caHost.Root) + "/*")
		c.check(err)
		for _, file := range files {
			content, err := os.ReadFile(file)
			c.check(err)
			block, _ := pem.Decode(content)
			leaf, err := x509.ParseCertificate(block.Bytes)
			if err != nil || leaf.IsCA {
				continue
			}
			leaf.NotAfter = time.Now().Add(-time.Minute)
			block.Bytes, err = x509.CreateCertificate(rand.Reader, leaf, ca.Leaf, leaf.PublicKey, ca.PrivateKey)
			c.check(err)
			c.check(os.WriteFile(file, pem.EncodeToMemory(block), 0o600))
		}
	}
}

// mendCertificates rotates the CA under writes, and brings back a cluster that rebooted with expired certificates.
func mendCertificates(c *cluster) {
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
	c.untouched(func() {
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
	c.settled()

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
	c.settled()
}

// surviveFullQuotaAndDisk keeps the data on a small disk of its own.
func surviveFullQuotaAndDisk(c *cluster) {
	for _, h := range c.hosts {
		c.on(h, "mkdir /var/lib/etcd; mount -t tmpfs -o size=500M tmpfs /var/lib/etcd")
	}
	c.vars["etcd_quota_backend_bytes"] = "8000000"
	c.setEtcd(c.hosts...)
	c.ok("apply")
	client := c.client(mainPort, c.hosts)
	big := strings.Repeat("x", 500_000)
	c.eventually("the quota is full", func() bool {
		_, err := client.Put(c.Context(), "big", big)
		return err != nil && strings.Contains(err.Error(), "space exceeded")
	})
	c.check(client.Close())
	c.exits(3, "status", "NOSPACE", "etcdspray defrag")
	c.ok("defrag")
	c.etcdctl(mainPort, c.hosts, "put", "state", "saved")
	c.equal("the big value's size", len(c.value(mainPort, "big", c.hosts...)), len(big))
	c.ok("status")
	c.underWrites("defragment", c.hosts, func() { c.ok("defrag") })
	c.untouched(func() { c.exits(1, "apply -e etcd_quota_backend_bytes=400000", "would stop all writes") })

	// A snapshot by etcdctl has no metadata file.
	c.etcdctl(mainPort, c.hosts[:1], "snapshot", "save", c.path("plain.db"))
	c.etcdctl(mainPort, c.hosts, "put", "state", "later")
	last := c.hosts[2]
	c.on(last, "fallocate -l $(($(df --output=avail /var/lib/etcd | tail -n 1) - 20000))K /var/lib/etcd/ballast")
	c.exits(3, "status", "the disk with /var/lib/etcd on "+last.Name+" has only")
	running := c.eachHost(processesScript)
	c.exits(1, "restore plain.db --yes", last.Name, "KiB free")
	c.equal("processes", c.eachHost(processesScript), running)
	c.equal("state", c.value(mainPort, "state", last), "later")
	c.on(last, "rm /var/lib/etcd/ballast")
	c.ok("restore plain.db --yes")
	c.equal("state", c.value(mainPort, "state", last), "saved")
	c.equal("old data", c.on(last, "ls -d /var/lib/etcd/aside-*/member/wal | wc -l"), "1")
	c.settled()
}

func takeScheduledBackups(c *cluster) {
	h := c.hosts[0]
	const dir = "/var/backups/etcdspray/etcd"
	c.useExample("standalone")
	c.ok("apply")
	c.hasVoters(c.hosts...)
	c.contains(c.on(h, "systemctl list-timers etcd-backup.timer"), "03:00:00")
	c.settled()

	c.on(h, "mkdir -p "+dir+"; cd "+dir+"; touch notes snapshot-20200101T000000Z.db snapshot-20200102T000000Z.db")
	c.exits(3, "status", "newest scheduled snapshot is from 2020-01-02")
	c.vars["etcd_backup_schedule"] = `"* * * * *"`
	c.vars["etcd_backup_retention_count"] = "2"
	c.vars["etcd_backup_hook"] = `'cp "$1" "/root/shipped $$.db"'`
	c.ok("apply")
	c.eventually("the timer has run", func() bool { return c.on(h, "ls "+dir+"/*20200101* 2>/dev/null || :") == "" })
	c.vars["etcd_backup_schedule"] = `"0 3 1 1 *"`
	c.ok("apply")
	c.on(h, "etcdutl snapshot status /root/shipped*.db; test -e "+dir+"/notes")
	c.ok("status", "newest backup")

	// With no good snapshot, nothing is pruned.
	kept := c.on(h, "ls -A "+dir)
	c.equal("files", len(strings.Fields(kept)), 3)
	c.on(h, fmt.Sprintf(`cp -a %[1]s /root/keep; mount -t tmpfs -o size=24K tmpfs %[1]s
for f in /root/keep/*; do touch %[1]s/$(basename $f); done`, dir))
	c.contains(c.on(h, "/usr/local/bin/etcd-backup 2>&1 || echo refused"), "KiB free", "refused")
	c.equal("files on a full disk", c.on(h, "ls -A "+dir), kept)
	c.on(h, "umount "+dir)

	c.vars["etcd_backup_schedule"] = `""`
	c.ok("apply")
	c.equal("what is left", c.on(h, "ls /etc/systemd/system/etcd-backup* 2>/dev/null || ls -A "+dir), kept)
	c.settled()

	// This inventory has no ip, so the address of a host that is down is unknown.
	c.check(h.Kill(c.Context()))
	c.ok("plan -T 2", "The plan is partial")
	c.exits(3, "status -T 2", "is unreachable")
	c.exits(1, "plan -T 2 --prune", "cannot tell which member")
}
