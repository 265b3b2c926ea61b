//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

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
