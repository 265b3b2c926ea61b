package resolve

import "testing"

func TestListenersThatCollide(t *testing.T) {
	expect(t, map[string]string{
		eventsOn + "etcd_listen_metrics_urls: http://0.0.0.0:2382": "" +
			"error port-conflict all.yml:2: port 2382 is needed both by the metrics listener of etcd on 0.0.0.0 " +
			"(etcd_listen_metrics_urls) and by the peer listener of etcd-events",
		"etcd_listen_metrics_urls: 'http://[::]:2379'":                                                   "error port-conflict all.yml:1:",
		"etcd_listen_metrics_urls: http://localhost:2379":                                                "error port-conflict all.yml:1:",
		"etcd_listen_metrics_urls: 'http://{{ ip }}:2380'":                                               "error port-conflict all.yml:1:",
		"etcd_listen_metrics_urls: http://0.0.0.0:9000,http://127.0.0.1:9000":                            "error port-conflict all.yml:1:",
		"etcd_listen_metrics_urls: http://0.0.0.0:2380\n-- hosts --\n[etcd]\na":                          "error port-conflict all.yml:1:",
		asKubeadm + "etcd_events_cluster_enabled: true\netcd_listen_metrics_urls: http://127.0.0.1:2384": "error port-conflict all.yml:3:",
		"etcd_extra_vars: {ETCD_LISTEN_CLIENT_HTTP_URLS: 'https://127.0.0.1:2379'}":                      "error port-conflict all.yml:1:",
		eventsOn + "etcd_extra_vars: {listen-client-urls: 'https://0.0.0.0:2383'}":                       "error port-conflict all.yml:2:",

		"etcd_metrics_port: 6443":                                 "error port-conflict all.yml:1: port 6443",
		"etcd_metrics_port: 10250":                                "error port-conflict all.yml:1:",
		"etcd_metrics_port: 10257":                                "error port-conflict all.yml:1:",
		"etcd_metrics_port: 10259":                                "error port-conflict all.yml:1:",
		"etcd_metrics_port: 10249":                                "error port-conflict all.yml:1:",
		"kube_apiserver_port: 2379":                               "error port-conflict all.yml:1:",
		"kube_apiserver_port: 10250":                              "error port-conflict all.yml:1:",
		asKubeadm + "kube_apiserver_port: 2381":                   "error port-conflict all.yml:2:",
		"kube_kubeadm_scheduler_extra_args: {secure-port: 10257}": "error port-conflict all.yml:1:",
		"kubelet_custom_flags: [--read-only-port 2380]":           "error port-conflict all.yml:1:",
		"kubelet_config_extra_args: {healthzPort: 2379}":          "error port-conflict all.yml:1:",
		asKubeadm + "etcd_metrics_port: 10248" + etcdAlone:        "error port-conflict all.yml:2:",

		"etcd_listen_metrics_urls: http://0.0.0.0:2382":                                         "",
		"etcd_listen_metrics_urls: http://127.0.0.1:2380":                                       "",
		"etcd_listen_metrics_urls: http://0.0.0.0:2381\netcd_metrics_port: 2379":                "",
		eventsOn + "etcd_metrics_port: 2384":                                                    "",
		"etcd_address: 0.0.0.0\netcd_metrics_port: 2381":                                        "",
		"etcd_metrics_port: 6443" + etcdAlone:                                                   "",
		asKubeadm + "etcd_metrics_port: 10250" + etcdAlone:                                      "",
		"kube_proxy_remove: true\netcd_metrics_port: 10249":                                     "",
		"etcd_extra_vars: {listen-client-urls: 'https://127.0.0.1:2379,http://127.0.0.1:2379'}": "",
	})
}
