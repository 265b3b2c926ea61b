//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestLife is the short form of TestLongLife, without a pod network.
func TestLife(t *testing.T) {
	options := lab.Options{Kubernetes: []string{olderKubernetes, lab.DefaultKubernetes}}
	runScenarios(t, options, 1, scenario{"short", lab.Hosts(2, lab.Bare), liveShortLife})
}

func liveShortLife(c *cluster) {
	server, worker := c.hosts[0], c.hosts[1]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts[1:]
	c.vars["etcd_deployment_type"], c.vars["dns_mode"] = "kubeadm", "none"
	c.setEtcd(server)
	c.ok("apply")
	c.putObject(server, "kept")

	c.vars["kube_controller_terminated_pod_gc_threshold"], c.hostVars[worker] = "77", "kubelet_max_pods=50"
	c.ok("apply")
	c.contains(c.on(server, "pgrep -a -x kube-controller"), "--terminated-pod-gc-threshold=77")
	c.contains(c.configz(server, worker), `"maxPods":50`)
	c.changesNothing(func() {
		c.exits(2, "apply -e kube_pods_subnet=10.9.0.0/16", "kube_pods_subnet cannot change", "10.233.64.0/18")
	})

	// What is taken out of the inventory goes back to its default, here along with the upgrade.
	delete(c.vars, "kube_controller_terminated_pod_gc_threshold")
	c.useVersions("", lab.DefaultKubernetes)
	c.changesNothing(func() { c.exits(2, "upgrade -e kube_version=1.36.1", "the newest 1.34, then to the newest 1.35") })
	c.ok("upgrade")
	c.isUpgraded(c.hosts[:1], c.hosts)
	c.contains(c.on(server, "pgrep -a -x kube-controller"), "--terminated-pod-gc-threshold=12500")
	c.contains(c.configz(server, worker), `"maxPods":50`)
	c.hasObject(server, "kept")

	c.ok("node remove --yes " + worker.Name)
	c.hasNodes(server, server)
	c.ok("apply")
	c.hasNodes(server, server, worker)
	c.isIdempotent()
}

// TestLongLifeFailures holds what goes wrong in a cluster's life.
func TestLongLifeFailures(t *testing.T) {
	released := buildRelease(t)
	runScenarios(t, lifeLab(), 2,
		scenario{"bad-settings", lab.Hosts(3, lab.Bare), rollBackBadSettings},
		scenario{"stuck-drain", lab.Hosts(3, lab.Bare), stopAtStuckDrain},
		scenario{"expired", lab.Hosts(2, lab.Bare), renewExpiredKubernetes},
		scenario{"released-nodes", lab.Hosts(4, lab.Bare), func(c *cluster) { moveOffFirstControlPlane(c, released) }},
		scenario{"kubeadm-reset", lab.Hosts(4, lab.Bare), joinAfterKubeadmReset},
		scenario{"blackout", lab.Hosts(3, lab.Bare), applyRightAfterBlackout},
		scenario{"boot-without-quorum", lab.Hosts(2, lab.Kubernetes), recoverAfterBootWithoutQuorum},
		scenario{"only-member", lab.Hosts(1, lab.Kubernetes), changeKubeletAfterDowntime},
		scenario{"adopted-kubeadm", lab.Hosts(2, lab.Kubernetes), takeOverKubeadm},
	)
}

const kubeProcesses = "pgrep -l -x 'kube-(apiserver|controller|scheduler)|kubelet|containerd'"

func rollBackBadSettings(c *cluster) {
	first, second, worker := c.hosts[0], c.hosts[1], c.hosts[2]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:2], c.hosts
	c.setEtcd(first)
	c.ok("apply")
	const files = "cat /etc/kubernetes/manifests/kube-* /var/lib/kubelet/config.yaml /etc/containerd/config.toml"
	for _, bad := range []struct{ setting, says string }{
		{"kube_kubeadm_apiserver_extra_args: {shutdown-watch-termination-grace-period: 1s, bogus: x}", "unknown flag: --bogus"},
		{"kube_scheduler_profiles: [{schedulerName: a, bogus: x}]", "bogus"},
		{"kubelet_custom_flags: [--bogus=x]", "unknown flag: --bogus"},
		{"containerd_extra_runtime_args: {restrict_oom_score_adj: 7, disable_hugetlb_controller: true}", "containerd: "},
		{"kube_proxy_feature_gates: [Bogus=true]", "Bogus"},
		{"flannel_interface: bogus0", "kube-flannel"},
	} {
		c.write("bad.yml", bad.setting)
		before, others := c.on(first, files), c.on(second, kubeProcesses)
		c.exits(1, "apply -e @bad.yml", bad.says, "was rolled back")
		c.equal("the first host's files", c.on(first, files), before)
		c.equal("the second host's processes", c.on(second, kubeProcesses), others)
		c.restartsNothing(func() { c.lacks(c.ok("apply").stderr, "WARN") })
	}
	c.podsTalk(first, second, worker)
	c.isIdempotent()

	// A run that is killed with a bad flag in place does not go on to the next server, and a corrected inventory repairs the first.
	c.write("bad.yml", "kube_kubeadm_apiserver_extra_args: {shutdown-watch-termination-grace-period: 1s, bogus: x}")
	c.killWithin("apply -e @bad.yml", ": restart kube-apiserver", 4*time.Second)
	others := c.on(second, kubeProcesses)
	c.exits(1, "apply -e @bad.yml", "the API server on "+first.Name+" is not ready")
	c.equal("the second host's processes", c.on(second, kubeProcesses), others)
	c.ok("apply")
	c.lacks(c.on(first, "pgrep -a -x kube-apiserver"), "bogus")
	c.isIdempotent()

	c.ok("reset --yes --limit " + worker.Name)
	c.ok("apply", "counts as gone")
	c.areReady(first, worker)
}

func stopAtStuckDrain(c *cluster) {
	server, workers := c.hosts[0], c.hosts[1:]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], workers
	c.setEtcd(server)
	c.vars["drain_timeout"], c.vars["drain_retries"] = "20s", "0"
	c.ok("artifacts pull -o old")
	c.ok("apply")
	c.runWebService(server)
	c.kubectl(server, `patch pdb web -p {"spec":{"minAvailable":2}}`)
	c.exits(1, "node remove --yes "+workers[0].Name, "default/web-", "disruption budget")
	c.equal("the cordoned nodes", c.cordoned(server), "")

	c.useVersions("", lab.DefaultKubernetes)
	c.restartsNothing(func() { c.exits(1, "upgrade --artifacts old", "1.34.3") })
	c.ok("artifacts pull -o new")
	c.exits(1, "upgrade --artifacts new", workers[0].Name+": drain the node", "default/web-", "disruption budget")
	c.equal("the cordoned nodes", c.cordoned(server), "")
	c.isUpgraded(c.hosts[:1], c.hosts[:1])

	// A kubelet that does not start gets its old program back, and the next node is left alone.
	c.vars["drain_fallback_enabled"] = "true"
	c.put(workers[0], "/etc/systemd/system/kubelet.service.d/old.conf",
		"[Service]\nExecStartPre=/bin/sh -c 'kubelet --version | grep "+olderKubernetes+"'")
	c.on(workers[0], "systemctl daemon-reload")
	c.exits(1, "upgrade --artifacts new", "was rolled back")
	c.areReady(server, workers...)
	for _, h := range workers {
		c.contains(c.on(h, "kubelet --version"), olderKubernetes)
	}
	c.equal("the cordoned nodes", c.cordoned(server), "")
	c.on(workers[0], "rm /etc/systemd/system/kubelet.service.d/old.conf; systemctl daemon-reload")
	c.ok("upgrade --artifacts new -e serial=100%")
	c.isUpgraded(c.hosts[:1], c.hosts)

	// A host that stays in the inventory without a role is cleared when its node is pruned.
	c.groups["kube_node"], c.groups[retiredGroup] = workers[:1], workers[1:]
	c.ok("plan", "--prune-nodes removes them")
	c.ok("apply --prune-nodes")
	c.hasNodes(server, server, workers[0])
	c.equal("kubelets on the retired host", c.on(workers[1], "pgrep -x kubelet || :"), "")
}

var certificateIn = regexp.MustCompile(`(?s)-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----\n|client-certificate-data: \S+`)

// backdate signs the certificate in a file or a kubeconfig anew, with dates in the past.
func (c *cluster) backdate(ca, h *lab.Host, caName, file string) {
	dir := ca.Root + "/etc/kubernetes/ssl/" + caName
	signer, err := tls.LoadX509KeyPair(dir+".crt", dir+".key")
	c.check(err)
	file = h.Root + c.on(h, "readlink -f "+file)
	content, err := os.ReadFile(file)
	c.check(err)
	c.check(os.WriteFile(file, certificateIn.ReplaceAllFunc(content, func(old []byte) []byte {
		encoded, isKubeconfig := strings.CutPrefix(string(old), "client-certificate-data: ")
		if isKubeconfig {
			old, _ = base64.StdEncoding.DecodeString(encoded)
		}
		block, _ := pem.Decode(old)
		cert, err := x509.ParseCertificate(block.Bytes)
		c.check(err)
		cert.NotBefore, cert.NotAfter = time.Now().AddDate(-1, 0, 0), time.Now().Add(-time.Hour)
		block.Bytes, err = x509.CreateCertificate(rand.Reader, cert, signer.Leaf, cert.PublicKey, signer.PrivateKey)
		c.check(err)
		if isKubeconfig {
			return []byte("client-certificate-data: " + base64.StdEncoding.EncodeToString(pem.EncodeToMemory(block)))
		}
		return pem.EncodeToMemory(block)
	}), 0o600))
}

// renewExpiredKubernetes starts from hosts that were off while everything expired.
func renewExpiredKubernetes(c *cluster) {
	server, worker := c.hosts[0], c.hosts[1]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts
	c.setEtcd(server)
	c.vars["auto_renew_certificates"] = "true"
	c.ok("apply")
	c.putObject(server, "kept")

	c.contains(c.on(server, "systemctl list-timers"), "k8s-certs-renew.timer")
	before := strings.Split(c.on(server, certificatesAndPods), "\n")
	c.on(server, "systemctl start k8s-certs-renew.service")
	c.lacks("\n"+c.on(server, certificatesAndPods)+"\n", "\n"+before[0]+"\n", "\n"+before[2]+"\n", "\n"+before[len(before)-1]+"\n")
	c.hasObject(server, "kept")
	c.isIdempotent()

	for _, name := range []string{
		"ssl/apiserver.crt", "ssl/apiserver-kubelet-client.crt",
		"admin.conf", "super-admin.conf", "controller-manager.conf", "scheduler.conf",
	} {
		c.backdate(server, server, "ca", "/etc/kubernetes/"+name)
	}
	c.backdate(server, server, "front-proxy-ca", "/etc/kubernetes/ssl/front-proxy-client.crt")
	for _, h := range c.hosts {
		c.backdate(server, h, "ca", "/var/lib/kubelet/pki/kubelet-client-current.pem")
	}
	for _, h := range c.hosts {
		c.on(h, "sync")
		c.check(h.Kill(c.Context()))
		c.check(h.Boot(c.Context()))
	}
	c.exits(3, "certs", "admin.conf", "expired")
	c.exits(3, "status", "certs renew --allow-restart")
	c.ok("certs renew --allow-restart")
	exited := c.on(server, "crictl ps -q --state exited --name '^kube-(apiserver|controller-manager|scheduler)$'")
	c.equal("old containers, whose back-off the new ones would inherit", exited, "")
	c.ok("certs")
	c.hasObject(server, "kept")
	c.podsTalk(server, server, worker)

	delete(c.vars, "auto_renew_certificates")
	c.restartsNothing(func() { c.ok("apply") })
	c.lacks(c.on(server, "systemctl list-timers --all"), "k8s-certs-renew")
}

// moveOffFirstControlPlane starts from the release's cluster, whose nodes all depend on its first control plane.
func moveOffFirstControlPlane(c *cluster, releasedBinary string) {
	l := newLife(c)
	first, last := l.servers[0], l.servers[2]
	c.withBinary(releasedBinary).ok("apply")
	c.ok("apply")
	c.ok("status", "set loadbalancer_apiserver_localhost: true")
	c.runWebService(l.stays)
	servers := func() string {
		return c.on(l.worker, "grep server: /etc/kubernetes/kubelet.conf") +
			c.kubectl(l.stays, "-n kube-system get configmap kube-proxy -o yaml")
	}
	c.contains(servers(), first.IP)

	l.during("the removal of the control plane that all nodes depend on", func() { c.ok("node remove --yes " + first.Name) })
	c.lacks(servers(), first.IP)
	c.groups["kube_control_plane"], c.groups["kube_node"] = l.servers[1:], c.hosts[1:]
	c.setEtcd(l.servers[1:]...)

	c.vars["loadbalancer_apiserver_localhost"] = "true"
	l.during("the move to local load balancers", func() {
		c.killAt(l.worker.Name+": point the kubelet", "apply")
		c.ok("apply")
	})
	c.equal("loopback servers", strings.Count(servers(), "server: https://127.0.0.1:6443"), 2)
	c.contains(c.on(l.worker, "cat /etc/nginx/nginx.conf"), l.stays.IP, last.IP)
	delete(c.vars, "loadbalancer_apiserver_localhost")
	c.isIdempotent()
	c.lacks(c.ok("status").stdout, "Advice")
}

// joinAfterKubeadmReset resets hosts as kubeadm's manual has it: a worker, and then the first control plane with its member.
func joinAfterKubeadmReset(c *cluster) {
	servers, worker := c.hosts[:3], c.hosts[3]
	c.groups["kube_control_plane"], c.groups["kube_node"] = servers, c.hosts
	c.vars["etcd_deployment_type"], c.vars["dns_mode"] = "kubeadm", "none"
	c.setEtcd(servers...)
	c.ok("apply")
	c.putObject(servers[1], "kept")
	for _, h := range []*lab.Host{worker, servers[0]} {
		c.on(h, "kubeadm reset --force")
		c.ok("apply")
		c.areReady(servers[1], h)
		c.contains(c.configz(servers[1], h), `"maxPods"`)
	}
	c.hasVoters(servers...)
	c.hasObject(servers[0], "kept")
	c.isIdempotent()
}

// takeOverKubeadm starts from plain kubeadm, whose one control plane knows no endpoint, and whose second host has yet to join.
func takeOverKubeadm(c *cluster) {
	h, second := c.hosts[0], c.hosts[1]
	c.buildWithKubeadm(olderKubernetes)
	c.putObject(h, "kept")
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts
	c.vars["event_ttl_duration"] = "2h"
	plan := c.exits(3, "plan --detailed-exitcode", "to add "+second.Name, "event_ttl_duration is not applied")
	c.lacks(plan.stdout, "No changes")
	c.changesNothing(func() {
		c.exits(1, "upgrade", "etcdspray adopt")
		c.exits(1, "node remove --yes "+second.Name, "etcdspray adopt")
		c.ok("adopt --check", "event_ttl_duration differs from --event-ttl", "`etcdspray apply` will change it")
	})
	c.restartsNothing(func() { c.ok("adopt --yes") })
	c.equal("changes", c.changes("adopt --yes"), []change{})

	c.vars["kube_network_plugin"], c.vars["dns_mode"], c.vars["kube_proxy_remove"] = "none", "none", "true"
	c.groups["kube_control_plane"] = c.hosts
	c.ok("apply --allow-downtime")
	c.hasVoters(c.hosts...)
	for _, h := range c.hosts {
		c.contains(c.on(h, "pgrep -a -x kube-apiserver"), "--event-ttl=2h0m0s", "--service-cluster-ip-range=10.96.0.0/12")
		c.hasObject(h, "kept")
	}
	c.isIdempotent()
	c.useVersions("", lab.DefaultKubernetes)
	c.ok("upgrade --check", "The real run needs --allow-downtime")
	c.ok("upgrade --allow-downtime")
	c.isUpgraded(c.hosts, c.hosts)
	c.isIdempotent()
}
