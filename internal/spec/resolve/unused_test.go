package resolve

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func TestAnUnusedValueBlocksNothing(t *testing.T) {
	expect(t, map[string]string{
		"kube_service_addresses_ipv6: x": "" +
			"warning invalid-value all.yml:1: kube_service_addresses_ipv6 must be a subnet such as 10.233.0.0/18, " +
			`not "x"; it is not used, since ipv6_stack is not true, so fix it or remove it`,
		"ip6: x":                             "warning invalid-value all.yml:1:",
		"kube_network_node_prefix_ipv6: 200": "warning invalid-value all.yml:1:",
		"ipv4_stack: false\nipv6_stack: true\nkube_pods_subnet: x":            "warning invalid-value all.yml:3:",
		"etcd_experimental_distributed_tracing_sample_rate: x":                "warning invalid-value all.yml:1:",
		"etcd_metrics_port: x\netcd_listen_metrics_urls: http://0.0.0.0:2381": "warning invalid-value all.yml:1:",
		"cert_management: none\ncertificates_key_size: 1":                     "warning invalid-value all.yml:2:",
		"kube_network_plugin: cilium\ncalico_datastore: x":                    "warning invalid-value all.yml:2:",
		"kube_proxy_remove: true\nkube_proxy_mode: none":                      "warning invalid-value all.yml:2:",
		"container_manager: crio\ncontainerd_version: 1.7":                    "warning invalid-value all.yml:2:",
		"docker_bin_dir: bin":                         "warning invalid-value all.yml:1:",
		"etcd_backup_retention_count: x":              "warning invalid-value all.yml:1:",
		"containerd_static_archive_checksum: x":       "warning invalid-value all.yml:1:",
		"kubelet_max_pods: 0" + etcdAlone:             "warning invalid-value all.yml:1:",
		"cni_version: x" + etcdAlone:                  "warning invalid-value all.yml:1:",
		asKubeadm + "kube_pods_subnet: x" + etcdAlone: "warning invalid-value all.yml:2:",
		"-- hosts --\n[etcd]\na\n[web]\nx ip=dhcp":    "warning invalid-value hosts:4:",

		"etcd_events_data_dir: x":         "warning no-effect all.yml:1:",
		"etcd_memory_limit: x":            "warning no-effect all.yml:1:",
		"etcd_image_tag: a/b":             "warning no-effect all.yml:1:",
		asKubeadm + "etcd_cert_dir: x":    "warning no-effect all.yml:2:",
		"docker_bin_dir: '{{ nothing }}'": "",
	})
}

func TestTheSameValueIsAnErrorOnceItIsUsed(t *testing.T) {
	expect(t, map[string]string{
		"ipv6_stack: true\nkube_service_addresses_ipv6: x":                      "error invalid-value all.yml:2:",
		"enable_dual_stack_networks: true\nip6: x":                              "error invalid-value all.yml:2:",
		eventsOn + "etcd_events_data_dir: x":                                    "error invalid-value all.yml:2:",
		asKubeadm + "kubelet_max_pods: 0" + etcdAlone:                           "error invalid-value all.yml:2:",
		"containerd_version: 1.7":                                               "error invalid-value all.yml:1:",
		"kube_pods_subnet: x\n-- hosts --\n[etcd]\ne\n[kube_control_plane]\ncp": "error invalid-value all.yml:1:",
	})
}

func TestAnUnusedPathFallsBackOnItsDefault(t *testing.T) {
	spectest.Equal(t, "path", spectest.Must(load(t, "etcd_events_data_dir: x").Paths("a")).Data[spec.EventsService.Name],
		"/var/lib/etcd-events")
}
