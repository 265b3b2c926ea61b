//go:build e2e

package e2e

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// stopMember stops a member as a fault would, and returns what starts it again.
func (c *cluster) stopMember(h *lab.Host) (start func()) {
	if c.on(h, "ls /etc/kubernetes/manifests/etcd.yaml 2>/dev/null || :") == "" {
		c.on(h, "systemctl stop etcd")
		return func() { c.on(h, "systemctl start --no-block etcd") }
	}
	c.on(h, `mv /etc/kubernetes/manifests/etcd.yaml /root/
while pgrep -f '^etcd .*--data-dir=/var/lib/etcd ' >/dev/null; do sleep 0.2; done`)
	return func() { c.on(h, "mv /root/etcd.yaml /etc/kubernetes/manifests/") }
}

// corrupt changes a value in a stopped member's database.
func (c *cluster) corrupt(h *lab.Host, old, replacement string) {
	db, err := bbolt.Open(h.Root+"/var/lib/etcd/member/snap/db", 0o600, nil)
	c.check(err)
	c.check(db.Update(func(tx *bbolt.Tx) error {
		keys := tx.Bucket([]byte("key"))
		revision, record := keys.Cursor().Last()
		return keys.Put(revision, bytes.Replace(record, []byte(old), []byte(replacement), 1))
	}))
	c.check(db.Close())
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
