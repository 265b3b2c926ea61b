//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// authority makes certificates without any of the product's code.
type authority struct {
	*cluster
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
	// files maps Kubespray's file names to their content.
	files map[string]string
}

func (c *cluster) newAuthority() *authority {
	a := &authority{cluster: c, files: map[string]string{}}
	a.cert, a.key = a.issue("ca", &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	for _, h := range c.hosts {
		for _, role := range []string{"member", "admin", "node"} {
			leaf := &x509.Certificate{
				DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
				ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
			}
			for _, peer := range c.hosts {
				leaf.IPAddresses = append(leaf.IPAddresses, net.ParseIP(peer.IP))
			}
			a.issue(role+"-"+h.Name, leaf)
		}
	}
	return a
}

func (a *authority) issue(name string, template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.check(err)
	template.Subject = pkix.Name{CommonName: "etcd-" + name}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(1, 0, 0)
	parent := a.cert
	parentKey := a.key
	if parent == nil {
		parent = template
		parentKey = key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	a.check(err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	a.check(err)
	a.files[name+".pem"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	a.files[name+"-key.pem"] = string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}))
	cert, err := x509.ParseCertificate(der)
	a.check(err)
	return cert, key
}

func (c *cluster) put(h *lab.Host, path, content string) {
	content = strings.TrimSuffix(content, "\n")
	c.on(h, fmt.Sprintf("mkdir -p %s; cat >%s <<'END'\n%s\nEND\nchmod 700 %[2]s", filepath.Dir(path), path, content))
}

func (a *authority) install(h *lab.Host) {
	dir := h.Root + "/etc/ssl/etcd/ssl/"
	a.check(os.MkdirAll(dir, 0o700))
	for name, content := range a.files {
		a.check(os.WriteFile(dir+name, []byte(content), 0o600))
	}
}

// buildByHand lays a cluster out as Kubespray does. Its members are named out of order, as after years of changes.
func (c *cluster) buildByHand(settings string, define func(h *lab.Host, name string)) {
	ca := c.newAuthority()
	var peers []string
	name := func(h *lab.Host) string { return fmt.Sprint("etcd", 5-slices.Index(c.hosts, h)) }
	for _, h := range c.hosts {
		peers = append(peers, name(h)+"=https://"+h.IP+":2380")
	}
	for _, h := range c.hosts {
		ca.install(h)
		placeholders := strings.NewReplacer("@IP", h.IP, "@FILE", "/etc/ssl/etcd/ssl/member-"+h.Name)
		c.put(h, "/etc/etcd.env", placeholders.Replace(`# Environment file for etcd
ETCD_NAME=`+name(h)+`
ETCD_DATA_DIR=/var/lib/etcd
ETCD_INITIAL_CLUSTER=`+strings.Join(peers, ",")+`
ETCD_INITIAL_CLUSTER_STATE=new
ETCD_INITIAL_CLUSTER_TOKEN=k8s_etcd
ETCD_ADVERTISE_CLIENT_URLS=https://@IP:2379
ETCD_INITIAL_ADVERTISE_PEER_URLS=https://@IP:2380
ETCD_LISTEN_CLIENT_URLS=https://@IP:2379,https://127.0.0.1:2379
ETCD_LISTEN_PEER_URLS=https://@IP:2380
ETCD_ELECTION_TIMEOUT=5000
ETCD_HEARTBEAT_INTERVAL=250
ETCD_METRICS=basic
ETCD_PROXY=off
ETCD_AUTO_COMPACTION_RETENTION=8
ETCD_TRUSTED_CA_FILE=/etc/ssl/etcd/ssl/ca.pem
ETCD_CERT_FILE=@FILE.pem
ETCD_KEY_FILE=@FILE-key.pem
ETCD_CLIENT_CERT_AUTH=true
ETCD_PEER_TRUSTED_CA_FILE=/etc/ssl/etcd/ssl/ca.pem
ETCD_PEER_CERT_FILE=@FILE.pem
ETCD_PEER_KEY_FILE=@FILE-key.pem
ETCD_PEER_CLIENT_CERT_AUTH=True
`+settings))
		define(h, name(h))
		c.on(h, "systemctl daemon-reload; systemctl enable -q etcd; systemctl start --no-block etcd")
	}
	c.eventually("the cluster is up", func() bool { return c.tryEtcdctl(mainPort, c.hosts, "endpoint", "health").code == 0 })
	c.setEtcd(c.hosts...)
}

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
	c.settled()

	c.vars["etcd_max_wals"] = "7"
	c.underWrites("retune an adopted cluster", c.hosts, func() { c.ok("apply") })
	c.runs("max-wals", "7", c.hosts...)
	c.equal("members", identity(), members)
	c.equal("the CA", c.ca(c.hosts[0]), ca)
	c.equal("version", c.statuses(mainPort, c.hosts[0])[0].Status.Version, version)
	c.settled()
}

func adoptOldKubespray(c *cluster) {
	c.buildOldKubespray()
	c.adopt("3.4.23")
}

func adoptNewKubespray(c *cluster) {
	c.buildNewKubespray()
	c.adopt(lab.DefaultEtcd)
}

// buildOldKubespray is a cluster of v2.17: docker by default, etcd 3.4, the v2 API on.
func (c *cluster) buildOldKubespray() {
	c.buildByHand("ETCD_SNAPSHOT_COUNT=10000\nETCD_ENABLE_V2=true\n", func(h *lab.Host, name string) {
		c.put(h, "/usr/local/bin/etcd", `#!/bin/bash
/usr/bin/docker run \
  --restart=on-failure:5 --env-file=/etc/etcd.env --net=host \
  -v /etc/ssl/etcd/ssl:/etc/ssl/etcd/ssl:ro -v /var/lib/etcd:/var/lib/etcd:rw \
  --memory=0 --blkio-weight=1000 \
  --name=`+name+` \
  `+lab.RegistryAddress+`/coreos/etcd:v3.4.23 \
  /usr/local/bin/etcd \
  "$@"`)
		c.put(h, "/etc/systemd/system/etcd.service", fmt.Sprintf(`[Unit]
After=docker.service
[Service]
EnvironmentFile=-/etc/etcd.env
ExecStart=/usr/local/bin/etcd
ExecStartPre=-/usr/bin/docker rm -f %s
ExecStop=/usr/bin/docker stop %[1]s
Restart=always
[Install]
WantedBy=multi-user.target`, name))
	})
	c.vars["etcd_memory_limit"] = "0"
	c.useVersions("3.4.23", "")
}

// buildNewKubespray is a cluster of v2.31, which spells its settings for 3.5 although it runs 3.6.
func (c *cluster) buildNewKubespray() {
	c.buildByHand(`ETCD_SNAPSHOT_COUNT=2500
ETCD_QUOTA_BACKEND_BYTES=2147483648
ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK=True
ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL=5s
`, func(h *lab.Host, _ string) {
		binary, err := os.ReadFile(c.lab.Tool("etcd"))
		c.check(err)
		c.check(os.WriteFile(h.Root+"/usr/local/bin/etcd", binary, 0o755))
		c.put(h, "/etc/systemd/system/etcd.service", `[Service]
Type=notify
EnvironmentFile=/etc/etcd.env
ExecStart=/usr/local/bin/etcd
Restart=always
[Install]
WantedBy=multi-user.target`)
	})
	c.vars["etcd_snapshot_count"] = `"2500"`
	c.vars["etcd_experimental_initial_corrupt_check"] = "yes"
	c.vars["etcd_max_request_bytes"] = "1572864"
}

func useOwnCertificates(c *cluster) {
	h := c.hosts[0]
	c.vars["cert_management"] = "none"
	c.setEtcd(h)
	c.untouched(func() { c.exits(1, "apply", "cert_management is none") })
	ca := c.newAuthority()
	delete(ca.files, "ca-key.pem")
	ca.install(h)
	c.on(h, "mv /etc/ssl/etcd/ssl/member-*-key.pem /root/")
	c.untouched(func() { c.exits(1, "apply", "member-"+h.Name+".pem is missing") })
	c.on(h, "mv /root/*.pem /etc/ssl/etcd/ssl/")
	before := c.on(h, "sha256sum /etc/ssl/etcd/ssl/*")
	c.ok("apply")
	c.hasVoters(h)
	c.equal("certificates", c.on(h, "sha256sum /etc/ssl/etcd/ssl/*"), before)
	c.settled()
}
