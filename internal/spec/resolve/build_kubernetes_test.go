package resolve

import (
	"fmt"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func TestWhatCannotBeCreated(t *testing.T) {
	const vip = "kube_vip_enabled: true\nkube_vip_address: 10.0.0.9\n"
	for vars, want := range map[string]string{
		vip + "loadbalancer_apiserver: {address: 10.0.0.9}":             "all.yml:3: only kube-vip would serve 10.0.0.9:6443",
		"kube_oidc_auth: true":                                          "names no issuer",
		"kubernetes_audit_webhook: true":                                "names no server",
		"skydns_server: 10.9.9.9":                                       "outside the service subnet",
		"kube_pod_security_use_default: true":                           "would have no effect",
		"kube_apiserver_enable_admission_plugins: [EventRateLimit]":     "no limits",
		"kube_network_plugin: calico\ncalico_ipip_mode: Always":         "IP in IP beside VXLAN",
		vip + "loadbalancer_apiserver: {address: 10.0.0.8, port: 8443}": "<nil>",
	} {
		if got := fmt.Sprint(build(t, load(t, vars)).Kubernetes.Unsupported); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", vars, got, want)
		}
	}
}

func TestWithoutOurDNSKubeletsGetKubeadmsAddress(t *testing.T) {
	for _, h := range build(t, load(t, "dns_mode: none")).Kubernetes.ControlPlane {
		spectest.Equal(t, "the kubelet's DNS", fmt.Sprint(h.Node.Kubelet.Settings.Fields()["clusterDNS"]), "[10.233.0.10]")
	}
}

func TestClusterThatExistsKeepsItsAddresses(t *testing.T) {
	released := spec.Running{HasControlPlane: true, ClusterDNS: "10.233.0.10", PodSubnets: "10.50.0.0/16"}
	k := build(t, load(t, "").With(Observed{Running: released})).Kubernetes
	if k.LocalLoadBalancer != nil || k.DNS != nil || k.Network != nil {
		t.Errorf("a cluster gets what its inventory has not asked for: %+v", k)
	}

	c := build(t, load(t, "kube_network_plugin: flannel").With(Observed{Running: released}))
	spectest.Equal(t, "DNS", c.Kubernetes.DNS.Address, "10.233.0.10")
	spectest.Equal(t, "pods", c.Kubernetes.Network.PodSubnets, "10.50.0.0/16")
	spectest.Equal(t, "a new kubelet's DNS", fmt.Sprint(c.Hosts["w"].Node.Kubelet.Settings.Fields()["clusterDNS"]), "[10.233.0.10]")

	local := spec.Running{HasControlPlane: true, LocalLoadBalancerPort: 7443}
	k = build(t, load(t, "loadbalancer_apiserver_localhost: false").With(Observed{Running: local})).Kubernetes
	spectest.Equal(t, "the endpoint", k.LocalLoadBalancer.Endpoint(), "127.0.0.1:7443")
	spectest.Equal(t, "what is kept", k.Kept[0].Variables[0], "loadbalancer_apiserver_localhost")
}

func TestCoreDNSWaitsForTheUpgrade(t *testing.T) {
	running := spec.Running{HasControlPlane: true, Kubernetes: spec.Version{Major: 1, Minor: 32, Patch: 4}}
	for upgrades, tag := range map[bool]string{false: "v1.11.3", true: "v1.12.1"} {
		s := load(t, "kube_network_plugin: flannel\nkube_version: 1.33.4").With(Observed{Running: running, Upgrades: upgrades})
		spectest.Equal(t, "CoreDNS", build(t, s).Kubernetes.DNS.Image.Tag, tag)
	}
}

func TestPluginsThatAreNotInstalled(t *testing.T) {
	k := build(t, load(t, "kube_network_plugin: cilium\ncilium_kube_proxy_replacement: true\nenable_nodelocaldns: true")).Kubernetes
	spectest.Equal(t, "kube-proxy", k.HasKubeProxy(), false)
	_, command, _ := strings.Cut(k.NetworkAdvice, "you run: ")
	spectest.Equal(t, "the command", command, "cilium install --version 1.20.1 --set ipam.mode=kubernetes "+
		"--set kubeProxyReplacement=true --set k8sServiceHost=127.0.0.1 --set k8sServicePort=6443")
	spectest.Equal(t, "DNS", k.DNS.Address, "10.233.0.3")
}

func TestEncryptionKey(t *testing.T) {
	key := strings.Repeat("k", spec.EncryptionKeyLength)
	k := build(t, load(t, "kube_encrypt_secret_data: true\n-- credentials/kube_encrypt_token.creds --\n"+key)).Kubernetes
	spectest.Equal(t, "Kubespray's key", k.Encryption.Token, key)
	_, found := load(t, "kube_encrypt_secret_data: true\nkube_encrypt_token: short").Build()
	if got := fmt.Sprint(found.Err()); !strings.Contains(got, "all.yml:2") || strings.Contains(got, "short") {
		t.Errorf("a short key gives %s", got)
	}
}
