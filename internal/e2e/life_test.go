//go:build e2e

package e2e

import (
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

const olderKubernetes = "1.33.4"

func lifeLab() lab.Options {
	return lab.Options{PodNetwork: true, NewerContainerd: true, Kubernetes: []string{olderKubernetes, lab.DefaultKubernetes}}
}

// TestLongLife takes clusters through their whole life, under clients. One at a time, so that the pauses are the product's.
func TestLongLife(t *testing.T) {
	var scenarios []scenario
	for _, kind := range types {
		hosts := lab.Hosts(4, lab.Bare)
		if kind == "docker" {
			hosts = append(lab.Hosts(3, lab.Docker), lab.Bare)
		}
		scenarios = append(scenarios, scenario{"life-" + kind, hosts, func(c *cluster) { liveWholeLife(c, kind) }})
	}
	runScenarios(t, lifeLab(), 1, scenarios...)
}

// life is a cluster of three control planes and a worker, all of which run pods. The second control plane always stays.
type life struct {
	*cluster
	servers       []*lab.Host
	stays, worker *lab.Host
}

func newLife(c *cluster) life {
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:3], c.hosts[:4]
	c.setEtcd(c.hosts[:3]...)
	return life{c, c.hosts[:3], c.hosts[1], c.hosts[3]}
}

func (l life) during(what string, operation func()) {
	l.Helper()
	l.underClients(what, l.servers, l.stays, operation)
}

func liveWholeLife(c *cluster, kind string) {
	l := newLife(c)
	c.vars["etcd_deployment_type"] = kind
	for _, h := range l.servers {
		if kind == "docker" {
			c.hostVars[h] = "container_manager=docker"
		}
	}
	c.ok("apply")
	c.runWebService(l.stays)
	l.changeSettings()
	l.turnEncryptionOn()
	l.upgrade()
	l.renewCertificates()
	l.removeWorkerAndJoinAgain()
	l.reinstallFirstControlPlane()
	l.removeControlPlanes()
}

// killWithin kills a command some seconds into a task.
func (c *cluster) killWithin(args, task string, after time.Duration) {
	c.Helper()
	cmd, _ := c.signalAt(task, syscall.Signal(0), args)
	time.Sleep(after)
	kill(cmd.Process)
	_ = cmd.Wait()
	c.equal("the exit code of a killed run", cmd.ProcessState.ExitCode(), -1)
}

func (c *cluster) configz(via, h *lab.Host) string {
	return c.kubectl(via, "get --raw /api/v1/nodes/"+h.Name+"/proxy/configz")
}

func (c *cluster) cordoned(via *lab.Host) string {
	return c.kubectl(via, "get nodes --field-selector spec.unschedulable=true -o name")
}

const changedSettings = `
event_ttl_duration: 2h
kubernetes_audit: true
kube_controller_terminated_pod_gc_threshold: 77
kube_scheduler_leader_elect_lease_duration: 17s
supplementary_addresses_in_ssl_keys: [api.example.test]
kubelet_max_pods: 50
kubelet_custom_flags: [--v=1]
kube_proxy_sync_period: 45s
dns_etchosts: 192.0.2.7 printer.example.test
containerd_registry_auth: [{registry: private.example.test, username: robot, password: hunter2hunter2}]
containerd_limit_proc_num: 54321
flannel_image_repo: ` + lab.RegistryAddress + `/flannel/flannel
flannel_vxlan_direct_routing: true
`

func (l life) changeSettings() {
	l.on(l.stays, `sed -i 's/^    - kube-scheduler$/&\n    - --vmodule=byhand=1/' /etc/kubernetes/manifests/kube-scheduler.yaml`)
	l.write("inventory/group_vars/all/settings.yml", changedSettings)
	l.changesNothing(func() {
		l.exits(3, "status", "event_ttl_duration differs", "kubelet_max_pods differs")
		plan := l.exits(3, "plan --diff --detailed-exitcode", "+ --event-ttl: 2h0m0s", "+ maxPods: 50", "+ iptables.syncPeriod: 45s")
		l.lacks(plan.stdout+plan.stderr, "hunter2")
	})
	l.during("a change of every component", func() {
		l.killWithin("apply", l.stays.Name+": restart kube-apiserver", 4*time.Second)
		l.killAt(l.worker.Name+": restart containerd", "apply")
		l.killWithin("apply", "update kube-proxy", 2*time.Second)
		l.ok("apply")
	})
	for _, h := range l.servers {
		l.contains(l.on(h, "pgrep -a kube-"), "--event-ttl=2h0m0s", "--audit-policy-file=", "--terminated-pod-gc-threshold=77")
		l.contains(l.on(h, "cat /proc/$(pgrep -x kube-scheduler)/root/etc/kubernetes/kubescheduler-config.yaml"), "leaseDuration: 17s")
		l.kubectl(h, "--tls-server-name api.example.test get --raw /readyz")
	}
	l.contains(l.on(l.stays, "pgrep -a -x kube-scheduler"), "--vmodule=byhand=1")
	for _, h := range l.hosts[:4] {
		l.contains(l.configz(l.stays, h), `"maxPods":50`)
		l.contains(l.on(h, "pgrep -a -x kubelet; cat /proc/$(pgrep -x containerd)/limits; crictl info"), "--v=1", "54321", "robot")
		l.contains(l.on(h, "cat /proc/$(pgrep -x kube-proxy)/root/var/lib/kube-proxy/config.conf"), `syncPeriod: "45s"`)
	}
	l.contains(l.on(l.worker, "ip route"), " via "+l.stays.IP)
	l.contains(l.kubectl(l.stays, "exec deployment/web -- nslookup -type=a printer.example.test."), "192.0.2.7")
	l.isIdempotent()
	l.ok("status", l.worker.Name, olderKubernetes)
}

func (l life) turnEncryptionOn() {
	l.vars["kube_encrypt_secret_data"] = "true"
	l.during("turning encryption on", func() {
		l.killWithin("apply", l.stays.Name+": restart kube-apiserver to write", 2*time.Second)
		l.ok("apply", "anew, encrypted")
	})
	stored := l.etcdctl(mainPort, l.servers, "get", "--prefix", "/registry/secrets/")
	l.equal("encrypted Secrets", strings.Count(stored, "k8s:enc:secretbox:v1:key:"), strings.Count(stored, "/registry/secrets/"))
	l.lacks(stored, "swordfish")
	l.isIdempotent()
	l.changesNothing(func() {
		l.exits(2, "apply -e kube_encrypt_secret_data=false", "kube_encrypt_secret_data cannot change")
	})
}

// etcdAndWiring is what an upgrade must leave as it is.
const etcdAndWiring = `pgrep -a -x etcd | cut -d ' ' -f 2-; cat /etc/kubernetes/manifests/etcd.yaml /etc/etcd.env 2>/dev/null
pgrep -a -x kube-apiserver | grep -o -e '--etcd-[^ ]*' | sort; grep -h server: /etc/kubernetes/*.conf`

func (l life) upgrade() {
	l.useVersions("", lab.DefaultKubernetes)
	containerd, err := l.lab.NewerContainerdVars()
	l.check(err)
	// Beside Docker, containerd is its package's.
	l.write("inventory/host_vars/"+l.worker.Name+".yml", containerd)
	if l.hostVars[l.stays] == "" {
		l.write("inventory/host_vars/"+l.stays.Name+".yml", containerd)
	}
	l.kubectl(l.stays, "cordon "+l.servers[2].Name)
	l.exits(3, "status", "etcdspray upgrade")
	l.restartsNothing(func() { l.ok("apply", "only `etcdspray upgrade` changes versions") })
	l.changesNothing(func() {
		l.ok("upgrade --check --diff", "+ version: v"+lab.DefaultKubernetes, "save a snapshot", "drain the node")
	})
	before := l.eachHost(etcdAndWiring)
	l.during("the upgrade", func() {
		l.killWithin("upgrade", l.stays.Name+": upgrade the control plane", 8*time.Second)
		l.killAt(l.stays.Name+": drain the node took", "upgrade")
		l.killWithin("upgrade", l.stays.Name+": upgrade kubelet", 5*time.Second)
		l.killWithin("upgrade", l.worker.Name+": upgrade kubelet", time.Second)
		l.ok("upgrade")
	})
	l.equal("etcd and the wiring", l.eachHost(etcdAndWiring), before)
	l.isUpgraded(l.servers, l.hosts[:4])
	l.contains(l.kubectl(l.stays, "get node "+l.worker.Name+" -o jsonpath={..containerRuntimeVersion}"), lab.NewerContainerdVersion)
	// A new API server that meets the old one on its port exits, and is put off by the kubelet.
	restarts := l.kubectl(l.stays, "-n kube-system get pod kube-apiserver-"+l.servers[2].Name+" -o jsonpath={..restartCount}")
	l.equal("the restarts of the last API server", restarts, "0")
	l.equal("the cordoned nodes", l.cordoned(l.stays), "node/"+l.servers[2].Name)
	l.kubectl(l.stays, "uncordon "+l.servers[2].Name)
	l.contains(l.configz(l.stays, l.worker), `"maxPods":50`)
	l.contains(l.on(l.stays, "pgrep -a -x kube-scheduler"), "--vmodule=byhand=1")
	l.contains(l.kubectl(l.stays, "-n kube-system get daemonset/kube-proxy configmap/kube-proxy -o yaml"),
		"kube-proxy:v"+lab.DefaultKubernetes, "server: https://127.0.0.1:6443")
	l.contains(strings.Join(slices.Collect(maps.Values(l.eachHost("ls /var/backups/etcd-*"))), ""), "snapshot.db")
	l.isIdempotent()
	l.equal("changes", l.changes("upgrade"), []change{})
}

func (c *cluster) isUpgraded(servers, nodes []*lab.Host) {
	c.Helper()
	const version = lab.DefaultKubernetes
	for _, h := range servers {
		c.contains(c.kubectl(h, "get --raw /version"), `"v`+version)
		c.equal("pods of that version on "+h.Name, c.on(h, "cat /etc/kubernetes/manifests/kube-*.yaml | grep -c image:.*:v"+version), "3")
	}
	for _, h := range nodes {
		c.contains(c.kubectl(servers[0], "get node "+h.Name+" -o jsonpath={..kubeletVersion}"), version)
		c.contains(c.on(h, "kubeadm version"), version)
	}
	c.contains(c.kubectl(servers[0], "-n kube-system get configmap kubeadm-config -o yaml"), "kubernetesVersion: v"+version)
}

const certificatesAndPods = `cd /etc/kubernetes; cksum ssl/apiserver.crt ssl/front-proxy-client.crt admin.conf scheduler.conf
pgrep -x 'kube-(apiserver|controller|scheduler)'`

func (l life) renewCertificates() {
	l.ok("certs", "/etc/kubernetes/scheduler.conf", "apiserver.crt", "kubelet-client-current.pem")
	before := l.eachHost(certificatesAndPods)
	l.restartsNothing(func() { l.ok("certs renew", "--allow-restart") })
	l.equal("Kubernetes' certificates without the flag", l.eachHost(certificatesAndPods), before)
	l.during("a renewal", func() {
		l.killWithin("certs renew --allow-restart", ": renew Kubernetes'", 5*time.Second)
		l.ok("certs renew --allow-restart")
	})
	for _, h := range l.servers {
		for line := range strings.SplitSeq(l.on(h, certificatesAndPods), "\n") {
			l.equal(line+" is as it was on "+h.Name, slices.Contains(strings.Split(before[h.Name], "\n"), line), false)
		}
	}
	l.isIdempotent()
}

func (l life) removeWorkerAndJoinAgain() {
	remove := "node remove --yes " + l.worker.Name
	l.during("the removal of a worker", func() {
		l.killAt("drain the node "+l.worker.Name+" took", remove)
		l.ok(remove, "is still in the inventory")
	})
	l.hasNodes(l.stays, l.servers...)
	l.equal("what runs on the worker", l.on(l.worker, "pgrep -l 'kube|nginx|httpd|flanneld' || :"), "")
	l.equal("changes", l.changes(remove), []change{})
	l.ok("apply")
	l.areReady(l.stays, l.worker)
	l.contains(l.configz(l.stays, l.worker), `"maxPods":50`)
}

func (l life) reinstallFirstControlPlane() {
	first := l.servers[0]
	l.check(first.Wipe(l.Context()))
	l.eventually("the first control plane's pods have moved", func() bool {
		return l.tryKubectl(l.stays, "get node "+first.Name+` -o jsonpath={..conditions[?(@.type=="Ready")].status}`).stdout == "Unknown"
	})
	l.during("the first control plane's return after a new system", func() {
		l.killAt("as a learner took", "apply")
		l.ok("apply")
	})
	l.areReady(l.stays, first)
	l.hasVoters(l.servers...)
	l.isWired(l.servers, l.servers...)
	l.contains(l.on(first, "pgrep -a -x kube-apiserver"), "--event-ttl=2h0m0s", "--encryption-provider-config=")
	l.kubectl(first, "get secrets")
	l.isIdempotent()
}

// lose cuts a control plane's power, and waits until Kubernetes has got over that. A worker whose kubelet was
// connected to it takes 45 s to give up, and may count as dead too until then.
func (l life) lose(h *lab.Host) {
	const readiness = ` -o jsonpath={..conditions[?(@.type=="Ready")].status}`
	get := func(what string) string { return l.tryKubectl(l.stays, "get "+what).stdout }
	heartbeat := func() string { return get("-n kube-node-lease lease " + l.worker.Name + " -o jsonpath={..renewTime}") }
	l.check(h.Kill(l.Context()))
	l.eventually("the dead node is noticed", func() bool { return get("node "+h.Name+readiness) == "Unknown" })
	last := heartbeat()
	l.eventually("the worker is heard again", func() bool { return heartbeat() > last })
	l.eventually("the Service has two pods on running nodes", func() bool {
		return get("pods -l app=web --field-selector spec.nodeName!="+h.Name+readiness) == "True True"
	})
}

// removeControlPlanes prunes one that is dead, and removes one that runs.
func (l life) removeControlPlanes() {
	first, last := l.servers[0], l.servers[2]
	l.lose(last)
	l.groups["kube_control_plane"], l.groups["kube_node"] = l.servers[:2], []*lab.Host{first, l.stays, l.worker}
	l.setEtcd(l.servers[:2]...)
	l.during("pruning a dead control plane", func() { l.ok("apply --prune-nodes") })
	l.hasNodes(l.stays, first, l.stays, l.worker)
	l.hasVoters(l.servers[:2]...)

	remove := "node remove --yes " + first.Name
	l.during("the removal of the first control plane", func() {
		l.killAt("stop the API server took", remove)
		l.ok(remove)
	})
	l.groups["kube_control_plane"], l.groups["kube_node"] = l.servers[1:2], []*lab.Host{l.stays, l.worker}
	l.setEtcd(l.stays)
	l.hasNodes(l.stays, l.stays, l.worker)
	l.hasVoters(l.stays)
	l.isCleared(first, "/var/lib/etcd/")
	config := l.kubectl(l.stays, "-n kube-system get configmap kubeadm-config -o jsonpath={..ClusterConfiguration}")
	l.lacks(l.on(l.worker, "cat /etc/nginx/nginx.conf")+config, first.IP+":", last.IP+":")
	l.ok("apply")
	l.isIdempotent()
	// Pods may count as not ready for a moment after the controllers have moved.
	l.eventually("status finds no problem", func() bool {
		l.Log(l.tryKubectl(l.stays, "get pods -A -o wide").stdout)
		return l.run("status").code == 0
	})
}
