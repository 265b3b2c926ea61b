package controlplane

import (
	"fmt"
	"testing"

	"github.com/etcdspray/etcdspray/tasks/internal/tasktest"
)

func TestKubeconfigHasAContextForEachControlPlane(t *testing.T) {
	const admin = `apiVersion: v1
kind: Config
clusters: [{name: shop, cluster: {server: "https://127.0.0.1:6443", certificate-authority-data: Y2E=}}]
users: [{name: admin, user: {client-key-data: a2V5}}]
`
	a, b := endpoint{"a", "10.0.0.1:6443"}, endpoint{"b", "[fd00::2]:6443"}
	content, err := withContexts([]byte(admin), b, []endpoint{a, b})
	tasktest.Check(t, err)
	tasktest.Contains(t, string(content), "current-context: admin@shop\n", "name: admin@shop-a", "client-key-data: a2V5")
	if got := fmt.Sprint(serversIn(content)); got != "[https://[fd00::2]:6443 https://10.0.0.1:6443 https://[fd00::2]:6443]" {
		t.Errorf("the servers are %s", got)
	}
}

func TestClusterDNSIn(t *testing.T) {
	for config, want := range map[string]string{
		"k8s\x00\x12kubelet\napiVersion: x\nclusterDNS:\n- 10.233.0.10\n- 10.0.0.1\n": "10.233.0.10",
		"clusterDNS:\n  - \"fd00::a\"\n":                                              "fd00::a",
		"clusterDomain: x\n":                                                          "",
	} {
		if got := ClusterDNSIn([]byte(config)); got != want {
			t.Errorf("%q gives %q, want %q", config, got, want)
		}
	}
}
