package resolve

// A variable with a target becomes a flag of a component, or a field of its configuration, with no more code than its row.
type target struct{ component, name string }

const (
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	kubelet           = "kubelet"
	kubeProxy         = "kube-proxy"
)

func to(component string, names ...string) []target {
	targets := make([]target, len(names))
	for i, name := range names {
		targets[i] = target{component, name}
	}
	return targets
}

func toControlPlane(flag string) []target {
	return []target{{apiServer, flag}, {controllerManager, flag}, {scheduler, flag}}
}

func componentVariables() []variable {
	return []variable{
		{name: "kube_profiling", kind: boolean, value: false, sets: toControlPlane("profiling")},
		{name: "kube_apiserver_request_timeout", kind: interval, value: "1m0s", sets: to(apiServer, "request-timeout")},
		{
			name: "kube_apiserver_pod_eviction_not_ready_timeout_seconds", kind: atLeast(0), value: int64(300),
			sets: to(apiServer, "default-not-ready-toleration-seconds"),
		},
		{
			name: "kube_apiserver_pod_eviction_unreachable_timeout_seconds", kind: atLeast(0), value: int64(300),
			sets: to(apiServer, "default-unreachable-toleration-seconds"),
		},
		{name: "kube_api_aggregator_routing", kind: boolean, value: false, sets: to(apiServer, "enable-aggregator-routing")},
		{name: "kube_api_runtime_config", kind: listOf(anyText), value: list(), sets: to(apiServer, "runtime-config")},
		{
			name: "kubelet_preferred_address_types", kind: matching("address types, comma-separated", `^\w+(,\w+)*$`),
			value: "InternalDNS,InternalIP,Hostname,ExternalDNS,ExternalIP", sets: to(apiServer, "kubelet-preferred-address-types"),
		},
		{name: "kube_controller_manager_bind_address", kind: ipAddress, value: "::", sets: to(controllerManager, "bind-address")},
		{
			name: "kube_controller_node_monitor_grace_period", kind: interval, value: "40s",
			sets: to(controllerManager, "node-monitor-grace-period"),
		},
		{name: "kube_controller_node_monitor_period", kind: interval, value: "5s", sets: to(controllerManager, "node-monitor-period")},
		{
			name: "kube_controller_terminated_pod_gc_threshold", kind: atLeast(0), value: int64(12500),
			sets: to(controllerManager, "terminated-pod-gc-threshold"),
		},
		{
			name: "kube_controller_manager_leader_elect_lease_duration", kind: interval, value: "15s",
			sets: to(controllerManager, "leader-elect-lease-duration"),
		},
		{
			name: "kube_controller_manager_leader_elect_renew_deadline", kind: interval, value: "10s",
			sets: to(controllerManager, "leader-elect-renew-deadline"),
		},
		{name: "kube_scheduler_bind_address", kind: ipAddress, value: "::", sets: to(scheduler, "bind-address")},
		{name: "kube_scheduler_leader_elect_lease_duration", kind: interval, value: "15s", doc: "In kubescheduler-config.yaml."},
		{name: "kube_scheduler_leader_elect_renew_deadline", kind: interval, value: "10s", doc: "The same."},
		{name: "kube_scheduler_profiles", kind: mappings, value: list(), doc: "The scheduler's profiles."},
		{name: "kube_scheduler_extenders", kind: mappings, value: list(), doc: "The scheduler's extenders."},

		{name: "kube_feature_gates", kind: listOf(gate), value: list(), doc: "Feature gates for each component that has none of its own."},
		{name: "kube_apiserver_feature_gates", kind: listOf(gate), value: list(), doc: "The API server's feature gates."},
		{name: "kube_controller_feature_gates", kind: listOf(gate), value: list(), doc: "The controller manager's."},
		{name: "kube_scheduler_feature_gates", kind: listOf(gate), value: list(), doc: "The scheduler's."},
		{name: "kube_proxy_feature_gates", kind: listOf(gate), value: list(), doc: "kube-proxy's."},

		{name: "apiserver_extra_volumes", kind: volumeList, value: list(), doc: "Paths of the host for the API server to see."},
		{name: "controller_manager_extra_volumes", kind: volumeList, value: list(), doc: "The same for the controller manager."},
		{name: "scheduler_extra_volumes", kind: volumeList, value: list(), doc: "The same for the scheduler."},
		{name: "kubeadm_patches", kind: patchList, value: list(),
			doc: "Patches for the control plane's pods and the kubelet's configuration."},
		{name: "kubeadm_patches_dir", kind: directory, value: "{{ kube_config_dir }}/patches", doc: "Where kubeadm finds them."},

		{name: "kubeconfig_localhost", kind: boolean, value: false, doc: "Keep the administrator's kubeconfig in `artifacts_dir`."},
		{name: "artifacts_dir", kind: anyText, derived: "`artifacts` beside the inventory", doc: "A folder on the controller."},
		{name: "credentials_dir", kind: anyText, derived: "`credentials` beside the inventory", doc: "See `kube_encrypt_token`."},
	}
}

func loadBalancerVariables() []variable {
	return []variable{
		{
			name: "loadbalancer_apiserver_localhost", kind: boolean, value: true,
			doc: "Without `loadbalancer_apiserver`, let the nodes reach all API servers through their own host. " +
				"A cluster without that gets it if you set this.",
		},
		{name: "loadbalancer_apiserver_type", kind: oneOf("nginx", "haproxy"), value: "nginx", doc: "What runs there for that."},
		{name: "loadbalancer_apiserver_port", kind: port, value: "{{ kube_apiserver_port }}", doc: "Its port on 127.0.0.1."},
		{name: "loadbalancer_apiserver_healthcheck_port", kind: port, doc: "A port on which it answers /healthz."},
		{
			name: "loadbalancer_apiserver_keepalive_timeout", kind: matching("a time such as 5m", `^[0-9]+(ms|s|m|h|d)$`), value: "5m",
			doc: "How long haproxy keeps an idle client, and nginx an idle health check.",
		},
		{
			name: "loadbalancer_apiserver_pod_name", kind: dnsLabel,
			value: "{{ 'nginx-proxy' if loadbalancer_apiserver_type == 'nginx' else 'haproxy' }}", doc: "The name of its static pod.",
		},
		{name: "loadbalancer_apiserver_cpu_requests", kind: quantity, value: "25m", doc: "Its processor time."},
		{name: "loadbalancer_apiserver_memory_requests", kind: quantity, value: "32M", doc: "Its memory."},
		{name: "nginx_config_dir", kind: directory, value: "/etc/nginx", doc: "Where nginx.conf is."},
		{name: "nginx_image_repo", kind: repository, value: "{{ docker_image_repo }}/library/nginx", doc: "nginx's image."},
		{name: "nginx_image_tag", kind: imageTag, value: "1.30.1-alpine", doc: "Its tag."},
		{name: "haproxy_config_dir", kind: directory, value: "/etc/haproxy", doc: "Where haproxy.cfg is."},
		{name: "haproxy_image_repo", kind: repository, value: "{{ docker_image_repo }}/library/haproxy", doc: "haproxy's image."},
		{name: "haproxy_image_tag", kind: imageTag, value: "3.2.19-alpine", doc: "Its tag."},
	}
}

func kubeProxyVariables() []variable {
	row := func(suffix string, k kind, value any, fields ...string) variable {
		return variable{name: "kube_proxy_" + suffix, kind: k, value: value, sets: to(kubeProxy, fields...)}
	}
	return []variable{
		{name: "kube_proxy_remove", kind: boolean, value: false, doc: "Do not install kube-proxy."},
		row("mode", oneOf("iptables", "ipvs", "nftables"), "ipvs", "mode"),
		row("bind_address", ipAddress, "0.0.0.0", "bindAddress"),
		row("healthz_bind_address", anyText, "0.0.0.0:10256", "healthzBindAddress"),
		row("metrics_bind_address", anyText, "127.0.0.1:10249", "metricsBindAddress"),
		row("nodeport_addresses", flowList, list(), "nodePortAddresses"),
		row("client_burst", atLeast(0), int64(10), "clientConnection.burst"),
		row("client_qps", atLeast(0), int64(5), "clientConnection.qps"),
		row("config_sync_period", interval, "15m0s", "configSyncPeriod"),
		row("conntrack_max_per_core", atLeast(0), int64(32768), "conntrack.maxPerCore"),
		row("conntrack_min", atLeast(0), int64(131072), "conntrack.min"),
		row("conntrack_tcp_close_wait_timeout", interval, "1h0m0s", "conntrack.tcpCloseWaitTimeout"),
		row("conntrack_tcp_established_timeout", interval, "24h0m0s", "conntrack.tcpEstablishedTimeout"),
		row("enable_profiling", boolean, false, "enableProfiling"),
		row("masquerade_all", boolean, false, "iptables.masqueradeAll", "nftables.masqueradeAll"),
		row("masquerade_bit", integer(0, 31), int64(14), "iptables.masqueradeBit", "nftables.masqueradeBit"),
		row("min_sync_period", interval, "0s", "iptables.minSyncPeriod", "ipvs.minSyncPeriod", "nftables.minSyncPeriod"),
		row("sync_period", interval, "30s", "iptables.syncPeriod", "ipvs.syncPeriod", "nftables.syncPeriod"),
		row("exclude_cidrs", flowList, list(), "ipvs.excludeCIDRs"),
		row("scheduler", word, "rr", "ipvs.scheduler"),
		row("strict_arp", boolean, false, "ipvs.strictARP"),
		row("tcp_timeout", interval, "0s", "ipvs.tcpTimeout"),
		row("tcp_fin_timeout", interval, "0s", "ipvs.tcpFinTimeout"),
		row("udp_timeout", interval, "0s", "ipvs.udpTimeout"),
		row("oom_score_adj", integer(-1000, 1000), int64(-999), "oomScoreAdj"),
	}
}
