//go:build e2e

package e2e

import (
	"fmt"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// kubeadmInLab is a configuration for plain kubeadm, with more lines for its ClusterConfiguration.
func kubeadmInLab(version, more string) string {
	return `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v` + version + `
imageRepository: ` + lab.RegistryAddress + `
` + more + `
apiServer:
  extraArgs: [{name: shutdown-watch-termination-grace-period, value: 1s}]
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
failSwapOn: false
featureGates: {KubeletInUserNamespace: true}
evictionHard: {nodefs.available: 0%, imagefs.available: 0%}
imageGCHighThresholdPercent: 100`
}

func (c *cluster) buildWithKubeadm(version string) {
	h := c.hosts[0]
	c.put(h, "/root/kubeadm.yaml", kubeadmInLab(version, "etcd: {local: {imageTag: 3.6.5-0}}"))
	c.on(h, "kubeadm init --config /root/kubeadm.yaml --ignore-preflight-errors=all --skip-phases=addon")
	c.groups["kube_control_plane"] = c.hosts[:1]
}

// adoptKubeadm starts from plain kubeadm, and ends with etcd under systemd and a new CA.
func adoptKubeadm(c *cluster) {
	h := c.hosts[0]
	c.buildWithKubeadm(lab.DefaultKubernetes)
	c.putObject(h, "adopted")
	id := c.members(mainPort, h).Header.ClusterID

	// The inventory says nothing but where the host and the downloads are.
	sum, err := c.lab.EtcdChecksum(lab.DefaultEtcd)
	c.check(err)
	c.write("inventory/group_vars/all/lab.yml", "github_url: "+lab.MirrorURL+"\netcd_binary_checksum: "+sum+"\n")
	const kept = "find /etc/kubernetes -type f | sort | xargs sha256sum; " + processesScript
	configMap := func() string { return c.kubectl(h, "-n kube-system get configmap kubeadm-config -o yaml") }
	before := c.on(h, kept)
	config := configMap()
	c.vars["etcd_download_url"] = fmt.Sprintf("%s/etcd-io/etcd/releases/download/v%s/etcd-v%[2]s-linux-amd64.tar.gz",
		lab.MirrorURL, lab.DefaultEtcd)
	c.ok("apply")
	c.equal("files and processes", c.on(h, kept), before)
	c.equal("the ConfigMap", configMap(), config)
	c.ok("status", "https://127.0.0.1:2379")

	c.vars["etcd_snapshot_count"] = "2468"
	c.ok("apply --allow-downtime")
	c.runs("snapshot-count", "2468", h)
	c.contains(configMap(), "2468")

	c.setType("host")
	c.ok("migrate --allow-downtime")
	processes := c.on(h, "cat /proc/$(pgrep -x etcd)/cgroup; pgrep -a -x kube-apiserver")
	c.contains(processes, "etcd.service", "--etcd-cafile=/etc/ssl/etcd/ssl/ca.pem", "--etcd-servers=https://"+h.IP)
	c.contains(configMap(), "external:")
	c.hasObject(h, "adopted")
	c.ok("certs rotate-ca --allow-downtime", "restart the API server")
	c.putObject(h, "rotated")

	c.setType("kubeadm")
	c.vars["quay_image_repo"] = lab.RegistryAddress
	c.ok("migrate --allow-downtime")
	c.hasObject(h, "rotated")
	c.contains(configMap(), "local:")
	c.equal("cluster ID", c.members(mainPort, h).Header.ClusterID, id)
	c.isIdempotent()
}
