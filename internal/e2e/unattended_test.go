//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestUnattended has what runs from cron and CI.
func TestUnattended(t *testing.T) {
	runScenarios(t, lab.Options{EtcdOnly: true}, 4,
		scenario{"bucket", lab.Hosts(1, lab.Bare), keepBackupsInBucket},
		scenario{"cron", lab.Hosts(3, lab.Bare), runTheExamples},
		scenario{"host-snapshots", lab.Hosts(2, lab.Bare), useHostSnapshots},
		inType("host", "drill", 3, drillBesideLiveCluster),
	)
}

func TestLongUnattended(t *testing.T) {
	runScenarios(t, lab.Options{Etcd: lab.EtcdVersions()}, 2,
		scenario{"bucket-rebuild", lab.Hosts(3, lab.Bare), rebuildFromBucket},
		inType("docker", "drill", 3, drillBesideLiveCluster),
		inType("kubeadm", "drill", 3, drillBesideLiveCluster),
		scenario{"drill-versions", lab.Hosts(1, lab.Bare), drillEachVersion},
	)
}

func keepBackupsInBucket(c *cluster) {
	const folder = "s3://backups/prod"
	b := c.startBucket()
	c.deploy()
	c.etcdctl(mainPort, c.hosts, "put", "word", "swordfish")
	first := b.backUp("-o " + folder)
	c.write("plain.db", b.get(strings.TrimPrefix(first.File, "s3://backups/")))
	c.tool(nil, c.lab.Tool("etcdutl"), "snapshot", "status", "plain.db")
	c.equal("the revision", first.Revision, c.revision(c.hosts[0]))

	// Neither a backup that has a name of its own, nor another cluster's, nor a stranger's file is ours to delete.
	b.backUp("-o " + folder + "/before-upgrade.db")
	b.backUp("-o " + folder + "/deeper")
	c.check(b.tryPut("prod/etcd-20200101T000000Z-aaaaaa.db", "no metadata"))
	c.check(b.tryPut("prod/etcd-20200102T000000Z-aaaaaa.db", "another cluster"))
	c.check(b.tryPut("prod/etcd-20200102T000000Z-aaaaaa.db.json", `{"format": 1, "cluster": "etcd", "cluster_id": "1", "sha256": "0"}`))
	others := slices.DeleteFunc(b.keys(), func(key string) bool { return strings.HasPrefix("s3://backups/"+key, first.File) })
	c.fill(40, c.hosts...)
	sealed := "-o " + folder + " --keys --age-recipient " + b.recipient
	c.equal("pruned", b.backUp(sealed+" --keep 2").Pruned, []string(nil))
	last := b.backUp(sealed + " --keep 2")
	c.equal("pruned", last.Pruned, []string{first.File})
	c.equal("objects", len(b.keys()), len(others)+6)

	b.checkEncrypted(last.File)
	c.failsWith(2, "bad-backup", "backup verify "+last.File, "--age-identity")
	c.ok("backup verify --keys --age-identity key.txt "+last.File, "Verified")
	b.cutUploads(folder)

	c.etcdctl(mainPort, c.hosts, "put", "word", "later")
	c.check(b.tryPut("prod/cut.db.age", b.get(strings.TrimPrefix(last.File, "s3://backups/"))[:20<<20]))
	c.changesNothing(func() {
		c.failsWith(2, "bad-backup", "restore --yes --age-identity key.txt "+folder+"/cut.db.age")
		c.failsWith(2, "bad-backup", "restore --yes "+folder+"/absent.db", "does not exist")
	})
	c.ok("restore --yes --age-identity key.txt " + last.File)
	c.equal("the value", c.value(mainPort, "word", c.hosts...), "swordfish")
}

// checkEncrypted opens a backup as its owner could without etcdspray.
func (b *bucket) checkEncrypted(name string) {
	key := strings.TrimPrefix(name, "s3://backups/")
	identities, err := age.ParseIdentities(strings.NewReader(b.read("key.txt")))
	b.check(err)
	for suffix, secret := range map[string]string{"": "swordfish", ".keys": "PRIVATE KEY"} {
		stored := b.get(key + suffix)
		b.equal("a secret in the clear", strings.Contains(stored, secret), false)
		r, err := age.Decrypt(strings.NewReader(stored), identities...)
		b.check(err)
		plain, err := io.ReadAll(r)
		b.check(err)
		b.equal("the secret", bytes.Contains(plain, []byte(secret)), true)
	}
}

// cutUploads ends backups half-way, each in its own manner. None may leave an object, or delete one.
func (b *bucket) cutUploads(folder string) {
	h, before := b.hosts[0], b.keys()
	b.on(h, "tc qdisc add dev eth0 root tbf rate 40mbit burst 256k latency 1s")
	cut := func(how func(*os.Process)) string {
		var stdout strings.Builder
		cmd := b.command("backup", "--format", "json", "--keep", "1", "-o", folder)
		cmd.Stdout = &stdout
		b.check(cmd.Start())
		b.eventually("the upload has begun", func() bool { return b.unfinishedUploads() > 0 })
		how(cmd.Process)
		_ = cmd.Wait()
		b.equal("objects", b.keys(), before)
		return stdout.String()
	}
	b.contains(cut(func(p *os.Process) { b.check(p.Signal(os.Interrupt)) }), `"code": "interrupted"`)
	b.equal("unfinished uploads", b.unfinishedUploads(), 0)
	b.contains(cut(func(*os.Process) { b.on(h, "systemctl kill -s KILL etcd; systemctl restart etcd") }), `"code": "failed"`)
	b.equal("unfinished uploads", b.unfinishedUploads(), 0)
	cut(kill)
	b.on(h, "tc qdisc change dev eth0 root tbf rate 24mbit burst 256k latency 1s")
	b.contains(b.ok("backup -o slow.db").stderr, "saving the snapshot of etcd1 (", "% of ")
	b.on(h, "tc qdisc del dev eth0 root")

	b.failsWith(1, "storage-failed", "backup --keep 1 -o s3://absent/prod", "bucket")
	b.env = append(b.env, "AWS_SECRET_ACCESS_KEY=mistyped")
	b.failsWith(1, "storage-failed", "backup --keep 1 -o "+folder, b.endpoint)
	b.env = b.env[:len(b.env)-1]
	b.whileFrozen(func() {
		cmd, _ := b.signalAt("listing the backups (", os.Interrupt, "backup list "+folder)
		_ = cmd.Wait()
	})
	b.equal("objects", b.keys(), before)
}

func useHostSnapshots(c *cluster) {
	a, other := c.hosts[0], c.hosts[1]
	c.vars["etcd_backup_schedule"], c.vars["etcd_backup_prefix"] = `"0 3 1 1 *"`, "/srv/saved"
	c.deploy()
	c.etcdctl(mainPort, c.hosts, "put", "word", "scheduled")
	c.on(other, "systemctl start etcd-backup")
	c.etcdctl(mainPort, c.hosts, "put", "word", "upgrade")
	const older = "/srv/saved/etcd-2020-01-01_10:00:00/snapshot.db"
	c.on(a, fmt.Sprintf("mkdir -p $(dirname %s); etcdctl.sh snapshot save %[1]s; touch -d 2020-01-01 %[1]s", older))
	c.etcdctl(mainPort, c.hosts, "put", "word", "later")

	list := func(flags string) (files []string) {
		for _, b := range decode[struct{ Backups []savedBackup }](c, c.ok("backup list --hosts --format json "+flags).stdout).Backups {
			files = append(files, b.File)
		}
		return files
	}
	scheduled := other.Name + ":" + c.on(other, "ls /srv/saved/etcdspray/etcd/*.db")
	c.equal("snapshots", list(""), []string{a.Name + ":" + older, scheduled})
	c.equal("snapshots", list("--limit "+other.Name), []string{scheduled})
	c.changesNothing(func() {
		c.ok("backup fetch " + a.Name + ":" + older)
		c.contains(c.on(a, "sha256sum "+older), strings.Fields(c.tool(nil, "sha256sum", "etcd-20200101T000000Z.db"))[0])
		c.ok("backup verify "+scheduled, "Verified")
		c.failsWith(2, "bad-backup", "backup fetch "+a.Name+":/srv/absent.db", "does not exist")
		c.failsWith(2, "bad-backup", "restore --yes "+a.Name+":/etc/hostname", "not a snapshot")
		c.failsWith(2, "bad-input", "restore --yes stranger:"+older, "stranger")
	})
	c.ok("restore --yes " + scheduled)
	c.equal("the value", c.value(mainPort, "word", c.hosts...), "scheduled")

	c.check(other.Kill(c.Context()))
	c.ok("backup list --hosts -T 3", older, "could not be asked")
	c.failsWith(1, "login-failed", "backup fetch -T 3 "+scheduled, other.Name)
	c.failsWith(1, "login-failed", "apply -T 3", other.Name)
}

// rebuildFromBucket ends with nothing but the inventory, the bucket and the key that opens it.
func rebuildFromBucket(c *cluster) {
	const folder = "s3://backups/prod"
	b := c.startBucket()
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts, c.hosts
	c.setEtcd(c.hosts...)
	c.vars["kube_encrypt_secret_data"] = "true"
	c.ok("apply")
	c.encryptsSecrets(c.hosts[0], c.hosts[1], c.hosts)
	early := c.startWriter(mainPort, c.hosts)
	c.ok("status")
	early.close()
	c.underWrites("the backup", c.hosts, func() { b.backUp("-o " + folder + " --keys --age-recipient " + b.recipient) })
	c.ok("backup drill --age-identity key.txt "+b.newest(folder), "secrets ", "nodes ", "restores")

	for _, h := range c.hosts {
		c.check(h.Wipe(c.Context()))
	}
	c.check(os.RemoveAll(c.path("inventory/credentials")))
	c.ok("restore --yes --age-identity key.txt " + b.newest(folder))
	c.hasVoters(c.hosts...)
	c.equal("writes before the backup", len(early.acknowledged) > 0, true)
	c.equal("those that were lost", early.lost(mainPort, c.hosts), []string{})
	for _, h := range c.hosts {
		c.hasSecret(h)
	}
	c.isWired(c.hosts, c.hosts...)
	c.hasNodes(c.hosts[0], c.hosts...)
	c.isIdempotent()
}
