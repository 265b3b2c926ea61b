package addons

import (
	"fmt"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/internal/tasktest"
)

// skeleton has only what is edited. The lab scenarios use the makers' real manifests.
func skeleton(configMap, container, image string) []byte {
	return fmt.Appendf(nil, `kind: ConfigMap
metadata: {name: %s}
data: {cni_network_config: '{"mtu": __CNI_MTU__, "ipam": {"type": "calico-ipam"}}'}
---
kind: DaemonSet
spec:
  template:
    spec:
      containers:
      - name: %s
        image: elsewhere.test/%s:v1
        args: [--ip-masq]
        env: [{name: IP, value: stale}]
`, configMap, container, image)
}

func adapted(t *testing.T, vars string, manifest []byte) string {
	t.Helper()
	content, err := adapt(manifest, tasktest.Want(t, vars).Kubernetes)
	tasktest.Check(t, err)
	return strings.Join(strings.Fields(string(content)), " ")
}

func TestFlannel(t *testing.T) {
	got := adapted(t, flannel+"docker_image_repo: mirror.test\nflannel_interface: eth1\nflannel_vxlan_port: 4789",
		skeleton("kube-flannel-cfg", "kube-flannel", "flannel"))
	tasktest.Contains(t, got, "image: mirror.test/flannel/flannel:v0.28.4", "- --ip-masq - --iface=eth1", `"Network": "10.233.64.0/18"`,
		`"Port": 4789`, `KUBERNETES_SERVICE_PORT, value: "6443"`)
}

func TestCalico(t *testing.T) {
	got := adapted(t, "kube_network_plugin: calico\ncalico_mtu: 1400\nipv6_stack: true\nip6: 'fd00::{{ ip[-1] }}'\n"+
		"calico_ip_auto_method: interface=eth1", skeleton("calico-config", "calico-node", "node"))
	tasktest.Contains(t, got, "image: quay.io/calico/node:v3.31.7", `veth_mtu: "1400"`, "env: [{name: IP, value: autodetect}",
		"IP_AUTODETECTION_METHOD, value: interface=eth1", "CALICO_IPV4POOL_CIDR, value: 10.233.64.0/18",
		"CALICO_IPV6POOL_CIDR", `"assign_ipv6": "true"`)
}

func TestUnknownManifestIsRefused(t *testing.T) {
	for want, manifest := range map[string][]byte{
		"lacks the ConfigMap":         skeleton("other", "kube-flannel", "flannel"),
		"lacks the container":         skeleton("kube-flannel-cfg", "other", "flannel"),
		"no variable names its image": skeleton("kube-flannel-cfg", "kube-flannel", "sidecar"),
	} {
		_, err := adapt(manifest, tasktest.Want(t, flannel).Kubernetes)
		tasktest.Contains(t, fmt.Sprint(err), want)
	}
	_, err := customObjects([]spec.ConfigFile{{Path: "own.yml", Content: []byte("a: b\n c: d")}})
	tasktest.Contains(t, fmt.Sprint(err), "own.yml", "line 2")
}
