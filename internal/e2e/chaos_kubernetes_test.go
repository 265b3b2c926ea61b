//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func kubernetesOperations() []operation {
	all := []operation{
		{name: "settings", next: nextKubernetesSettings, isDone: hasKubernetesSettings},
		{name: "encrypt", next: nextEncryption, isDone: hasEncryptedSecrets, isOneWay: true},
		{name: "kube-upgrade", next: nextKubernetes, isDone: hasNewKubernetes, isOneWay: true},
		{name: "node-remove", next: nextNodeRemoval, isDone: hasReadyNodes, variants: 2},
		{name: "replace-first", next: nextReinstallation, isDone: hasReadyNodes},
	}
	for i := range all {
		all[i].hosts, all[i].mostMembers, all[i].setUp = lab.Hosts(4, lab.Bare), 3, buildKubernetes
	}
	return append(all, operation{
		name: "adopt", hosts: lab.Hosts(1, lab.Kubernetes), mostMembers: 1, isOneWay: true,
		setUp: buildForeignKubernetes, next: func(*trial) string { return "adopt --yes --diff" }, isDone: isAdopted,
	})
}

// buildKubernetes makes three control planes and a worker. The second control plane always stays.
func buildKubernetes(t *trial) {
	t.useVersions("", olderKubernetes)
	delete(t.vars, "kube_encrypt_secret_data")
	t.vars["etcd_deployment_type"] = []string{"host", "kubeadm"}[t.random.IntN(2)]
	newLife(t.cluster)
	t.ok("apply")
	t.kubectl(t.hosts[1], "create secret generic sealed --from-literal=word=swordfish")
}

func nextKubernetesSettings(t *trial) string {
	t.write("inventory/group_vars/all/settings.yml", strings.ReplaceAll(`
event_ttl_duration: @h
kube_controller_terminated_pod_gc_threshold: @
kubelet_max_pods: @
kube_proxy_sync_period: @s
dns_etchosts: 192.0.2.@ printer.example.test
containerd_limit_proc_num: 543@`, "@", t.settingsNumber()))
	return "apply --diff"
}

func (t *trial) settingsNumber() string { return fmt.Sprint(20 + t.number()%40) }

func hasKubernetesSettings(t *trial) {
	n := t.settingsNumber()
	for _, h := range t.servers() {
		t.contains(t.on(h, "pgrep -a kube-"), "--event-ttl="+n+"h", "--terminated-pod-gc-threshold="+n)
	}
	hasReadyNodes(t)
	for _, h := range t.hosts {
		t.contains(t.configz(t.hosts[1], h), `"maxPods":`+n)
		t.contains(t.on(h, "cat /proc/$(pgrep -x containerd)/limits /proc/$(pgrep -x kube-proxy)/root/var/lib/kube-proxy/config.conf"),
			"543"+n, `syncPeriod: "`+n+`s"`)
	}
	t.contains(t.kubectl(t.hosts[1], "-n kube-system get configmap coredns -o yaml"), "192.0.2."+n)
}

func nextEncryption(t *trial) string {
	t.vars["kube_encrypt_secret_data"] = "true"
	return "apply --diff"
}

func hasEncryptedSecrets(t *trial) {
	stored := t.etcdctl(mainPort, t.voters(), "get", "--prefix", "/registry/secrets/")
	t.equal("encrypted Secrets", strings.Count(stored, "k8s:enc:secretbox:v1:key:"), strings.Count(stored, "/registry/secrets/"))
	hasReadyNodes(t)
}

func nextKubernetes(t *trial) string {
	t.useVersions("", lab.DefaultKubernetes)
	return "upgrade --diff"
}

func hasNewKubernetes(t *trial) {
	hasReadyNodes(t)
	t.isUpgraded(t.servers(), t.hosts)
}

// nextNodeRemoval takes out the first control plane and the worker in turn, after it has put the last one back.
func nextNodeRemoval(t *trial) string {
	newLife(t.cluster)
	t.groups[spareGroup] = nil
	t.ok("apply")
	leaver := t.hosts[3*(t.number()%2)]
	for group, hosts := range t.groups {
		t.groups[group] = slices.DeleteFunc(slices.Clone(hosts), func(h *lab.Host) bool { return h == leaver })
	}
	t.groups[spareGroup] = []*lab.Host{leaver}
	return "node remove --yes --diff " + leaver.Name
}

func nextReinstallation(t *trial) string {
	t.check(t.hosts[0].Wipe(t.Context()))
	delete(t.habits, t.hosts[0])
	return "apply --diff"
}

// hasReadyNodes also wants none cordoned, and the Secret from the cluster's first day on every API server.
func hasReadyNodes(t *trial) {
	via, nodes := t.hosts[1], t.groups["kube_node"]
	t.hasNodes(via, nodes...)
	t.equal("the cordoned nodes", t.cordoned(via), "")
	t.eventually("every node is Ready", func() bool {
		ready := t.tryKubectl(via, `get nodes -o jsonpath={..conditions[?(@.type=="Ready")].status}`)
		return strings.Count(ready.stdout, "True") == len(nodes)
	})
	for _, h := range t.servers() {
		t.hasSecret(h)
	}
}

func buildForeignKubernetes(t *trial) {
	// kubeadm would refuse a data directory with lost+found in it.
	t.on(t.hosts[0], "rm -rf /var/lib/etcd/lost+found")
	t.buildWithKubeadm(olderKubernetes)
	t.setEtcd(t.hosts[0])
	t.vars["etcd_deployment_type"] = "kubeadm"
	t.vars["kube_network_plugin"], t.vars["dns_mode"], t.vars["kube_proxy_remove"] = "none", "none", "true"
	// The lab's variables name another image of etcd than kubeadm's.
	t.ok("apply --allow-downtime")
}

func isAdopted(t *trial) {
	t.ok("apply --allow-downtime -e event_ttl_duration=2h")
	t.vars["event_ttl_duration"] = "2h"
	t.contains(t.on(t.hosts[0], "pgrep -a -x kube-apiserver"), "--event-ttl=2h0m0s")
}
