//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"strings"
	"time"
)

// joinWithoutTouchingEtcd is for the releases whose kubeadm has other phases than the default one's.
func joinWithoutTouchingEtcd(c *cluster, version string) {
	c.useVersions("3.5.36", version)
	c.setType("kubeadm")
	c.groups["kube_control_plane"] = c.hosts
	c.ok("apply --tags etcd")
	const etcd = "cat /etc/kubernetes/manifests/etcd.yaml"
	before := c.eachHost(etcd)
	c.underWrites("join the control planes", c.hosts, func() { c.ok("apply") })
	c.equal("etcd's manifests", c.eachHost(etcd), before)
	c.isWired(c.hosts, c.hosts...)
	c.hasNodes(c.hosts[0], c.hosts...)
	c.isIdempotent()
	c.ok("plan --detailed-exitcode")
}

func reportStrayManifest(c *cluster) {
	server := c.hosts[0]
	c.groups["kube_control_plane"] = c.hosts[:1]
	c.setEtcd(server)
	c.deploy()
	const manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml"
	c.on(server, "cp "+manifest+" "+manifest+".bak")
	c.exits(3, "status", manifest+".bak")
	c.lacks(c.exits(3, "plan --detailed-exitcode", manifest+".bak").stdout, "No changes")
	c.setEtcd(c.hosts...)
	// The kubelet may restart the API server for the copy, so only etcd tells that nothing was done.
	c.exits(1, "apply", manifest+".bak", "move it out")
	c.hasVoters(server)
	c.on(server, "mv "+manifest+".bak /root/")
	c.ok("apply")
	c.isWired(c.hosts[:1], c.hosts...)

	// A manifest that is right proves nothing of a process that no kubelet has replaced.
	c.on(server, "cp "+manifest+" /root/right.yaml; cp /root/*.bak "+manifest)
	c.eventually("the old flags run", func() bool {
		return len(etcdURL.FindAllString(c.on(server, "pgrep -a -x kube-apiserver || :"), -1)) == 1
	})
	c.on(server, "systemctl stop kubelet; cp /root/right.yaml "+manifest)
	c.exits(3, "status", "runs with other etcd flags")
	c.ok("apply")
	c.isWired(c.hosts[:1], c.hosts...)
	c.isIdempotent()
}

func reportUnappliedSettings(c *cluster) {
	server, worker := c.hosts[0], c.hosts[1]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts[1:]
	c.setEtcd(server)
	c.deploy()
	c.ok("plan --detailed-exitcode", "No changes.")
	const changes, warns, refuses = "disruptive", " is not applied", " cannot change"
	for setting, says := range map[string]string{
		"kube_apiserver_node_port_range: 20000-32767":             changes,
		"kube_kubeadm_scheduler_extra_args: {v: 3}":               changes,
		"kube_kubeadm_apiserver_extra_args: {}":                   changes,
		"supplementary_addresses_in_ssl_keys: [api.example.test]": changes,
		"kubelet_max_pods: 50":                                    changes,
		"kubelet_custom_flags: [--v=3]":                           changes,
		"kubernetes_audit: true":                                  changes,
		"kube_encrypt_secret_data: true":                          changes,
		"kube_profiling: true":                                    changes,
		"kube_cpu_reserved: 200m":                                 changes,
		"additional_sysctl: [{name: vm.swappiness, value: 1}]":    changes,
		"kube_version: 1.34.9":                                    warns,
		"skydns_server: 10.233.0.9":                               warns,
		"loadbalancer_apiserver_localhost: false":                 warns,
		"kube_service_addresses: 10.99.0.0/18":                    refuses,
		"dns_domain: other.local":                                 refuses,
	} {
		c.write("change.yml", setting)
		code := map[bool]int{true: 2, false: 3}[says == refuses]
		if name, _, _ := strings.Cut(setting, ":"); says != changes {
			says = name + says
		}
		c.lacks(c.exits(code, "plan --detailed-exitcode -e @change.yml", says).stdout, "No changes")
	}
	c.lacks(c.ok("plan -e metallb_enabled=true", "metallb_enabled").stdout, "No changes.")
	c.hostVars[worker] = "kubelet_max_pods=50"
	c.exits(3, "status", "on "+worker.Name+", kubelet_max_pods differs")
	delete(c.hostVars, worker)

	c.ok("status", "The first certificate expires on "+time.Now().UTC().AddDate(0, 0, 364).Format("2006-01"))
	dir := server.Root + "/etc/kubernetes/ssl/"
	ca, err := tls.LoadX509KeyPair(dir+"ca.crt", dir+"ca.key")
	c.check(err)
	client, err := tls.LoadX509KeyPair(dir+"apiserver-kubelet-client.crt", dir+"apiserver-kubelet-client.key")
	c.check(err)
	client.Leaf.NotAfter = time.Now().Add(time.Hour)
	signed, err := x509.CreateCertificate(rand.Reader, client.Leaf, ca.Leaf, client.Leaf.PublicKey, ca.PrivateKey)
	c.check(err)
	c.check(os.WriteFile(dir+"apiserver-kubelet-client.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o644))
	c.exits(3, "status", "apiserver-kubelet-client.crt on "+server.Name+" expires", "certs renew --allow-restart")
}

func refuseAndCleanUpJoins(c *cluster) {
	server, late := c.hosts[0], c.hosts[1]
	c.useVersions("", "1.33.4")
	c.groups["kube_control_plane"] = c.hosts[:1]
	c.setEtcd(server)
	c.deploy()

	c.useVersions("", "1.34.3")
	c.groups["kube_control_plane"] = c.hosts
	c.exits(3, "status", late.Name+" is in kube_control_plane, and has no API server")
	c.changesNothing(func() { c.exits(1, "apply", "never newer than its API server", "1.33.4") })
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts[1:]
	c.exits(3, "status", late.Name+" is in kube_node, and has not joined")
	c.changesNothing(func() { c.exits(1, "apply", "never newer than its API server", "1.33.4") })

	c.useVersions("", "1.33.4")
	c.exits(1, `apply -e {"kubeadm_join_phases_skip":["no-such-phase"]}`, "no-such-phase")
	c.lacks(c.on(server, "kubeadm token list"), "etcdspray")
	c.ok("apply")
	c.hasNodes(server, c.hosts...)
	c.ok("status")
}

// failWithoutNode has a kubelet that gets its certificate, which is enough for kubeadm, and never registers.
func failWithoutNode(c *cluster) {
	server, worker := c.hosts[0], c.hosts[1]
	c.groups["kube_control_plane"] = c.hosts[:1]
	c.setEtcd(server)
	c.deploy()
	c.groups["kube_node"] = c.hosts[1:]
	c.write("inventory/host_vars/"+worker.Name+".yml", "kubelet_custom_flags: [--register-node=false]")
	c.exits(1, "apply", "the kubelet has not registered its node")
	c.write("inventory/host_vars/"+worker.Name+".yml", "kubelet_custom_flags: []")
	c.ok("apply")
	c.hasNodes(server, c.hosts...)
	c.isIdempotent()
}

func useOnlyTheInventorysProxy(c *cluster) {
	h := c.hosts[0]
	c.on(h, "printf 'http_proxy=http://127.0.0.1:1\\nFTP_PROXY=http://127.0.0.1:1\\n' >>/etc/environment")
	c.vars["https_proxy"] = "http://127.0.0.1:2"
	c.vars["no_proxy"] = "example.test"
	c.groups["kube_control_plane"] = c.hosts
	c.deploy()
	environment := c.on(h, "tr '\\0' '\\n' </proc/$(pgrep -x kube-apiserver)/environ")
	c.lacks(environment, "127.0.0.1:1")
	c.contains(environment, "HTTPS_PROXY=http://127.0.0.1:2", "NO_PROXY=example.test,", h.IP, "10.233.0.0/18", ".svc")
	c.ok("plan --detailed-exitcode")
}
