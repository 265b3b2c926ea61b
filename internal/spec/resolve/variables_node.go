package resolve

// clusterNodeVariables are for a node of the cluster, and not for a kubelet that runs for etcd alone. Each counts per host.
func clusterNodeVariables() []variable {
	row := func(name string, k kind, value any, field string) variable {
		return variable{name: name, kind: k, value: value, sets: to(kubelet, field)}
	}
	percent := integer(0, 100)
	return []variable{
		{name: "node_labels", kind: labels, doc: "Labels for the node. Taking one out of the inventory leaves it on the node."},
		{name: "node_taints", kind: listOf(taint), doc: "Taints for the node. One that ends in a dash is removed."},
		{name: "additional_sysctl", kind: sysctlList, value: list(), doc: "More kernel settings."},
		{
			name: "kube_proxy_ipvs_modules", kind: listOf(matching("a kernel module", `^\w[\w-]*$`)),
			value: list("ip_vs", "ip_vs_rr", "ip_vs_wrr", "ip_vs_sh", "ip_vs_wlc", "ip_vs_lc"), doc: "The kernel modules for IPVS.",
		},
		{
			name: "kubelet_flexvolumes_plugins_dir", kind: directory,
			sets: append(to(kubelet, "volumePluginDir"), to(controllerManager, "flex-volume-plugin-dir")...),
		},

		row("kube_cpu_reserved", quantity, "100m", "kubeReserved.cpu"),
		row("kube_memory_reserved", quantity, "256Mi", "kubeReserved.memory"),
		row("kube_ephemeral_storage_reserved", quantity, "500Mi", "kubeReserved.ephemeral-storage"),
		row("kube_pid_reserved", quantity, "1000", "kubeReserved.pid"),
		row("system_cpu_reserved", quantity, "500m", "systemReserved.cpu"),
		row("system_memory_reserved", quantity, "512Mi", "systemReserved.memory"),
		row("system_ephemeral_storage_reserved", quantity, "500Mi", "systemReserved.ephemeral-storage"),
		row("system_pid_reserved", quantity, "1000", "systemReserved.pid"),
		row("eviction_hard", textMapOf("a mapping of signals to thresholds", `^[A-Za-z.]+$`), emptyMapping, "evictionHard"),

		{name: "kubelet_bind_address", kind: ipAddress, value: "{{ main_ip }}", sets: to(kubelet, "address")},
		row("kube_read_only_port", integer(0, 65535), int64(0), "readOnlyPort"),
		row("kubelet_rotate_certificates", boolean, true, "rotateCertificates"),
		row("kubelet_protect_kernel_defaults", boolean, true, "protectKernelDefaults"),
		row("kubelet_status_update_frequency", interval, "10s", "nodeStatusUpdateFrequency"),
		row("kubelet_shutdown_grace_period", interval, "60s", "shutdownGracePeriod"),
		row("kubelet_shutdown_grace_period_critical_pods", interval, "20s", "shutdownGracePeriodCriticalPods"),
		row("kubelet_pod_pids_limit", atLeast(-1), int64(-1), "podPidsLimit"),
		row("kubelet_logfiles_max_nr", atLeast(2), int64(5), "containerLogMaxFiles"),
		row("kubelet_logfiles_max_size", quantity, "10Mi", "containerLogMaxSize"),
		row("kubelet_event_record_qps", atLeast(0), int64(50), "eventRecordQPS"),
		row("kubelet_streaming_connection_idle_timeout", interval, nil, "streamingConnectionIdleTimeout"),
		row("kubelet_image_gc_high_threshold", percent, nil, "imageGCHighThresholdPercent"),
		row("kubelet_image_gc_low_threshold", percent, nil, "imageGCLowThresholdPercent"),
		row("kubelet_make_iptables_util_chains", boolean, nil, "makeIPTablesUtilChains"),
		row("kubelet_seccomp_default", boolean, nil, "seccompDefault"),
		row("kubelet_swap_behavior", oneOf("NoSwap", "LimitedSwap"), nil, "memorySwap.swapBehavior"),
		row("kubelet_cpu_manager_policy", oneOf("none", "static"), nil, "cpuManagerPolicy"),
		row("kubelet_cpu_manager_policy_options", textMapOf("a mapping of options", `^[a-z-]+$`), nil, "cpuManagerPolicyOptions"),
		row("kubelet_topology_manager_policy",
			oneOf("none", "best-effort", "restricted", "single-numa-node"), nil, "topologyManagerPolicy"),
		row("kubelet_topology_manager_scope", oneOf("container", "pod"), nil, "topologyManagerScope"),
		row("kube_resolv_conf", directory, nil, "resolvConf"),
	}
}

func registryVariables() []variable {
	limit := matching("a number, or infinity", `^([0-9]+|infinity)$`)
	return []variable{
		{name: "containerd_registries_mirrors", kind: mirrorList, value: list(), doc: "A hosts.toml for each registry."},
		{name: "containerd_registry_auth", kind: loginList, value: list(), doc: "Logins to registries."},
		{name: "containerd_limit_open_file_num", kind: limit, value: "1048576", doc: "LimitNOFILE of containerd's unit."},
		{name: "containerd_limit_proc_num", kind: limit, value: "infinity", doc: "Its LimitNPROC."},
		{name: "containerd_limit_core", kind: limit, value: "infinity", doc: "Its LimitCORE."},
		{name: "containerd_limit_mem_lock", kind: limit, value: "infinity", doc: "Its LimitMEMLOCK."},
	}
}
