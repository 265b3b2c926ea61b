package kubespray

// other holds the variables that fit no feature.
var other = Feature{Name: "Other settings"}

const (
	withCalico = "kube_network_plugin=calico"
	withCilium = "kube_network_plugin=cilium cilium_deploy_additionally"
)

// features may give one name to several rows, where parts of a feature have switches of their own.
var features = []Feature{
	// Add-ons
	{Name: "Helm", names: "helm_*", when: "helm_enabled"},
	{Name: "MetalLB", names: "metallb_* matallb_*", when: "metallb_enabled"},
	{Name: "kube-vip", names: "kube_vip_*", when: "kube_vip_enabled"},
	{Name: "cert-manager", names: "cert_manager_*", when: "cert_manager_enabled"},
	{Name: "ingress-nginx", names: "ingress_nginx_* ingress_publish_*", when: "ingress_nginx_enabled"},
	{Name: "ALB ingress", names: "ingress_alb_* alb_ingress_*", when: "ingress_alb_enabled"},
	{Name: "Gateway API", names: "gateway_api_*", when: "gateway_api_enabled"},
	{Name: "Argo CD", names: "argocd_*", when: "argocd_enabled"},
	{Name: "Dashboard", names: "dashboard_*", when: "dashboard_enabled"},
	{Name: "Metrics Server", names: "metrics_server_* addon_resizer_*", when: "metrics_server_enabled"},
	{Name: "Image registry", names: "registry_*", when: "registry_enabled"},
	{Name: "Krew", names: "krew_*", when: "krew_enabled"},
	{Name: "netchecker", names: "deploy_netchecker netcheck* agent_report_interval", when: "deploy_netchecker"},
	{Name: "Node Feature Discovery", names: "node_feature_discovery_*", when: "node_feature_discovery_enabled"},
	{Name: "NVIDIA GPUs", names: "nvidia_*", when: "nvidia_accelerator_enabled"},
	{Name: "Prometheus Operator CRDs", names: "prometheus_operator_*", when: "prometheus_operator_crds_enabled"},
	{Name: "Scheduler plugins", names: "scheduler_plugins_*", when: "scheduler_plugins_enabled"},

	// Storage and clouds
	{Name: "Storage", names: "local_path_provisioner_*", when: "local_path_provisioner_enabled"},
	{Name: "Storage", names: "local_volume_provisioner_*", when: "local_volume_provisioner_enabled"},
	{Name: "Storage", names: "cephfs_provisioner_*", when: "cephfs_provisioner_enabled"},
	{Name: "Storage", names: "rbd_provisioner_*", when: "rbd_provisioner_enabled"},
	{Name: "Storage", names: "aws_ebs_*", when: "aws_ebs_csi_enabled"},
	{Name: "Storage", names: "azure_csi_*", when: "azure_csi_enabled"},
	{Name: "Storage", names: "cinder_*", when: "cinder_csi_enabled"},
	{Name: "Storage", names: "gcp_pd_*", when: "gcp_pd_csi_enabled"},
	{Name: "Storage", names: "upcloud_*", when: "upcloud_csi_enabled"},
	{Name: "Storage", names: "vsphere_csi_* vsphere_syncer_*", when: "vsphere_csi_enabled"},
	{Name: "Storage", names: "persistent_volumes_enabled expand_persistent_volumes storage_classes", when: "persistent_volumes_enabled"},
	{Name: "Storage", names: "csi_* snapshot_* node_volume_attach_limit"},
	{Name: "Cloud provider", names: "cloud_provider external_cloud_provider"},
	{
		Name: "Cloud provider", when: "cloud_provider",
		names: "aws_* azure_* gce_* oci_* openstack_* vsphere_* external_hcloud_* external_huawei* external_openstack_* external_oracle_*",
	},
	{Name: "Cloud provider", names: "external_vsphere_*", when: "cloud_provider vsphere_csi_enabled"},

	// The pod network
	{Name: "Calico", when: withCalico, names: "calico* typha_enabled nat_outgoing* global_as_num local_as peer_with_* ipip*"},
	{Name: "Calico", when: withCalico, names: "enable_network_policy policy_controller_*"},
	{Name: "Calico", when: withCalico, also: "typha_enabled", names: "typha_* calico_typha_*"},
	{Name: "Canal", names: "canal_*", when: "kube_network_plugin=canal"},
	{Name: "Cilium", names: "cilium*", when: withCilium},
	{
		Name: "Cilium", when: withCilium, also: "cilium_encryption_enabled",
		names: "cilium_encryption_type cilium_encryption_node_encryption cilium_wireguard_*",
	},
	{Name: "Custom CNI", names: "custom_cni_*", when: "kube_network_plugin=custom_cni"},
	{Name: "Flannel", names: "flannel_*", when: "kube_network_plugin=flannel kube_network_plugin=canal"},
	{Name: "Kube-OVN", names: "kube_ovn_*", when: "kube_network_plugin=kube-ovn"},
	{Name: "kube-router", names: "kube_router_*", when: "kube_network_plugin=kube-router"},
	{Name: "Macvlan", names: "macvlan_* enable_nat_default_gateway", when: "kube_network_plugin=macvlan"},
	{Name: "Multus", names: "kube_network_plugin_multus multus_*", when: "kube_network_plugin_multus"},
	{Name: "Weave", names: "weave_*", when: "kube_network_plugin=weave"},
	{Name: "kube-proxy", names: "kube_proxy_* conntrack_modules", when: "kube_proxy_remove!"},

	// DNS
	{Name: "Cluster DNS", names: "dns_mode manual_dns_server upstream_dns_servers ndots searchdomains skydns_server*"},
	{Name: "Cluster DNS", names: "deploy_coredns coredns_* enable_coredns_* dns_* old_dns_domains", when: "deploy_coredns"},
	{
		Name: "DNS autoscaler", when: "enable_dns_autoscaler",
		names: "enable_dns_autoscaler dns_autoscaler_* dnsautoscaler_* dns_cores_per_replica dns_nodes_per_replica dns_prevent_*",
	},
	{Name: "NodeLocal DNS cache", names: "enable_nodelocaldns* nodelocaldns_*", when: "enable_nodelocaldns"},
	{
		Name: "The hosts' resolv.conf", when: "resolvconf_mode!=none",
		names: "resolvconf_mode nameservers disable_host_nameservers remove_default_searchdomains systemd_resolved_* " +
			"dns_timeout dns_attempts",
	},

	// The control plane
	{Name: "Authentication", names: "kube_api_anonymous_auth remove_anonymous_access kube_token_*"},
	{Name: "Authentication", names: "kube_oidc_*", when: "kube_oidc_auth"},
	{Name: "Authentication", names: "kube_webhook_token_auth*", when: "kube_webhook_token_auth"},
	{
		Name: "Authentication", when: "kube_apiserver_use_authentication_config_file",
		names: "kube_apiserver_use_authentication_config_file kube_apiserver_authentication_config_*",
	},
	{Name: "Authorization", names: "authorization_modes rbac_enabled"},
	{Name: "Authorization", names: "kube_webhook_authorization*", when: "kube_webhook_authorization"},
	{
		Name: "Authorization", when: "kube_apiserver_use_authorization_config_file",
		names: "kube_apiserver_use_authorization_config_file kube_apiserver_authorization_config_*",
	},
	{Name: "Admission", names: "kube_apiserver_admission_* kube_apiserver_enable_admission_* kube_apiserver_disable_admission_*"},
	{Name: "Admission", names: "kube_pod_security_*", when: "kube_pod_security_use_default"},
	{Name: "Admission", names: "podsecuritypolicy_*", when: "podsecuritypolicy_enabled"},
	{Name: "Admission", names: "kube_resource_quota_*"},
	{Name: "Audit", names: "kubernetes_audit audit_log_*", when: "kubernetes_audit"},
	{Name: "Audit", names: "kubernetes_audit_webhook audit_webhook_*", when: "kubernetes_audit_webhook"},
	{Name: "Audit", names: "audit_policy_*", when: "kubernetes_audit kubernetes_audit_webhook"},
	{Name: "Encryption of Secrets", names: "kube_encrypt*", when: "kube_encrypt_secret_data"},
	{Name: "Certificates and TLS", names: "tls_* kube_external_ca_mode"},
	{Name: "Certificates and TLS", names: "auto_renew_certificates*", when: "auto_renew_certificates"},
	{
		Name: "Certificates and TLS", when: "kubelet_csr_approver_enabled kubelet_rotate_server_certificates",
		names: "kubelet_csr_approver_* kubelet_rotate_server_certificates",
	},
	{Name: "API server", names: "kube_api* apiserver_* event_ttl_*"},
	{Name: "API load balancer", names: "loadbalancer_apiserver* nginx_* haproxy_* use_localhost_*"},
	{Name: "Controller manager", names: "kube_controller_* controller_manager_*"},
	{Name: "Scheduler", names: "kube_scheduler_* scheduler_*"},
	{Name: "Control plane", names: "control_plane_* kube_profiling kube_feature_gates kube_log_level k8s_image_pull_policy"},
	{Name: "kubeadm", names: "kubeadm_* discovery_timeout"},
	{Name: "kubectl", names: "kubectl_* kubeconfig_* artifacts_dir"},

	// Nodes
	{Name: "Labels and taints", names: "node_labels node_taints"},
	{Name: "Upgrades and drains", names: "upgrade_* drain_* system_upgrade*"},
	{Name: "Kubelet", Reach: Kubelets, names: "kubelet_* kube_read_only_port kube_resolv_conf eviction_hard*"},
	{Name: "Kubelet", Reach: Kubelets, names: "kubelet_secure_addresses", when: "kubelet_systemd_hardening"},
	{
		Name: "Reserved resources", Reach: Kubelets,
		names: "kube_reserved* kube_cpu_* kube_memory_* kube_pid_* kube_ephemeral_* kube_master_* " +
			"system_reserved* system_cpu_* system_memory_* system_pid_* system_ephemeral_* system_master_*",
	},
	{Name: "containerd", Reach: Kubelets, names: "containerd_* nerdctl_* runc_* nri_* enable_cdi", when: "container_manager=containerd"},
	{Name: "CRI-O", Reach: Kubelets, names: "crio_* skopeo_*", when: "container_manager=crio"},
	{Name: "Docker", Reach: AllHosts, names: "docker_* cri_dockerd_*", when: "container_manager=docker etcd_deployment_type=docker"},
	{Name: "Other runtimes", names: "crun_*", when: "crun_enabled"},
	{Name: "Other runtimes", names: "gvisor_*", when: "gvisor_enabled"},
	{Name: "Other runtimes", names: "kata_*", when: "kata_containers_enabled"},
	{Name: "Other runtimes", names: "youki_*", when: "youki_enabled"},
	{Name: "File owners", names: "kube_owner kube_cert_group cni_bin_owner"},

	// Hosts
	{Name: "NTP", Reach: AllHosts, names: "ntp_*", when: "ntp_enabled"},
	{Name: "NTP", Reach: AllHosts, names: "ntp_timezone"},
	{Name: "Downloads", Reach: AllHosts, names: "download_* https_proxy_* no_proxy_* skip_http_proxy_* storage_googleapis_url"},
	{Name: "Downloads", Reach: Kubelets, names: "cni_binary_checksums crictl_checksums pod_infra_*"},
	{
		Name: "Operating system", Reach: AllHosts,
		names: "additional_sysctl sysctl_* preinstall_* override_system_hostname populate_* disable_ipv6_dns epel_* " +
			"rh_subscription_* rhel_* centos_* coreos_* ubuntu_* openeuler_* use_oracle_* pkg_install_* yum_repo_* disable_swap",
	},
}
