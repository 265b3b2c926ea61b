package resolve

import "github.com/etcdspray/etcdspray/internal/spec"

const checksumTable = "the published checksum, if it is known"

func downloadVariables() []variable {
	vars := []variable{
		{name: "image_arch", kind: word, derived: "`host_architecture`", doc: "The architecture to download for."},
		{
			name: "host_architecture", kind: word, derived: "the host's",
			doc: "The host's architecture, as releases spell it: amd64, arm64, arm, ppc64le.",
		},
		{name: "github_url", kind: webURL, value: "https://github.com", doc: "A mirror of GitHub releases."},
		{name: "dl_k8s_io_url", kind: webURL, value: "https://dl.k8s.io", doc: "A mirror of Kubernetes releases."},
		{name: "quay_image_repo", kind: repository, value: "quay.io", doc: "A mirror of the registry with etcd and Calico."},
		{name: "kube_image_repo", kind: repository, value: "registry.k8s.io", doc: "A mirror of the Kubernetes images' registry."},
		{name: "gcr_image_repo", kind: repository, value: "gcr.io", doc: "A mirror for your own image variables to refer to."},
		{name: "docker_image_repo", kind: repository, value: "docker.io", doc: "A mirror of the registry with flannel, nginx and haproxy."},
		{name: "github_image_repo", kind: repository, value: "ghcr.io", doc: "A mirror for your own image variables to refer to."},
		{name: "kubeadm_image_repo", kind: repository, value: "{{ kube_image_repo }}", doc: "Where the control plane's images are."},
		{
			name: "etcd_image_repo", kind: repository, value: "{{ quay_image_repo }}/coreos/etcd",
			only: []spec.Type{spec.TypeDocker, spec.TypeKubeadm},
			doc:  "The etcd image.",
		},
		{
			name: "etcd_image_tag", kind: imageTag, value: "v{{ etcd_version }}", only: []spec.Type{spec.TypeDocker, spec.TypeKubeadm},
			doc: "Its tag.",
		},
		{
			name: "etcd_digest_checksum", kind: matching("an image digest", `^(sha256:)?[0-9a-f]{64}$`),
			only: []spec.Type{spec.TypeDocker, spec.TypeKubeadm},
			doc:  "The digest that the image must have.",
		},
		{name: "pod_infra_version", kind: imageTag, derived: "by `kube_version`", doc: "The version of the pause image."},
		{name: "pod_infra_image_repo", kind: repository, value: "{{ kube_image_repo }}/pause", doc: "The pause image."},
		{name: "pod_infra_image_tag", kind: imageTag, value: "{{ pod_infra_version }}", doc: "Its tag."},
		{name: "containerd_version", kind: release, value: "2.3.4", doc: "The release for hosts that have none, and for `upgrade`."},
		{
			name: "containerd_static_binary", kind: boolean, derived: "true where the host's glibc is too old for the other",
			doc: "Use containerd's static build.",
		},
		{name: staticChecksum, kind: checksum, optional: true, derived: checksumTable, doc: "The checksum of the static build."},
		{name: "runc_version", kind: release, value: "1.4.3", doc: "The runc release for hosts that have none, and for `upgrade`."},
		{name: "cni_version", kind: release, value: "1.9.1", doc: "The release of the CNI plugins for hosts that have none."},
		{
			name: "crictl_version", kind: release, derived: "the minor of `kube_version`",
			doc: "The crictl release for hosts that have none, and for `upgrade`.",
		},
		{name: "download_retries", kind: integer(0, 100), value: int64(4), doc: "How often a failed download is tried again."},
		{
			name: "download_validate_certs", kind: boolean, value: true,
			doc: "Check the TLS certificates of file mirrors. Checksums are always checked.",
		},
		{
			name: "http_proxy", kind: anyText,
			doc: "The proxy for downloads, the control plane and containerd. If it is unset, downloads follow the environment.",
		},
		{name: "https_proxy", kind: anyText, doc: "The same for HTTPS."},
		{name: "no_proxy", kind: anyText, doc: "Names and addresses to reach without the proxy."},
		{name: "additional_no_proxy", kind: anyText, doc: "More names and addresses to add to `no_proxy`."},
	}
	for _, d := range downloads {
		vars = append(vars,
			variable{name: d.urlVariable(), kind: webURL, value: d.url, doc: "Where to get " + d.name + "."},
			variable{name: d.checksumVariable, kind: checksum, derived: checksumTable, doc: "Its checksum."},
		)
	}
	return vars
}

func controlPlaneVariables() []variable {
	return []variable{
		{
			name: "kube_version", kind: release, value: "1.36.4",
			doc: "The Kubernetes release of a new cluster, and the one that `upgrade` moves to.",
		},
		{name: "cluster_name", kind: word, value: "cluster.local", doc: "The cluster's name."},
		{name: "dns_domain", kind: hostName, value: "{{ cluster_name }}", doc: "The cluster's DNS domain."},
		{name: "kube_service_addresses", kind: subnet, value: "10.233.0.0/18", doc: "The IPv4 subnet of services."},
		{name: "kube_service_addresses_ipv6", kind: subnet, value: "fd85:ee78:d8a6:8607::1000/116", doc: "The IPv6 subnet of services."},
		{name: "kube_service_subnets", kind: anyText, value: stacks("kube_service_addresses"), doc: "The subnets of services in use."},
		{name: "kube_pods_subnet", kind: subnet, value: "10.233.64.0/18", doc: "The IPv4 subnet of pods."},
		{name: "kube_pods_subnet_ipv6", kind: subnet, value: "fd85:ee78:d8a6:8607::1:0000/112", doc: "The IPv6 subnet of pods."},
		{name: "kube_pods_subnets", kind: anyText, value: stacks("kube_pods_subnet"), doc: "The subnets of pods in use."},
		{name: "kube_network_node_prefix", kind: integer(1, 32), value: int64(24), doc: "The size of each node's IPv4 pod range."},
		{name: "kube_network_node_prefix_ipv6", kind: integer(1, 128), value: int64(120), doc: "The size of each node's IPv6 pod range."},
		{name: "kube_apiserver_address", kind: ipAddress, value: "{{ main_ip }}", doc: "The address that an API server advertises."},
		{name: "kube_apiserver_port", kind: port, value: int64(6443), doc: "Its port."},
		{name: "kube_apiserver_bind_address", kind: ipAddress, value: "::", sets: to(apiServer, "bind-address")},
		{
			name: "kube_apiserver_node_port_range", kind: matching("a range such as 30000-32767", `^[0-9]+-[0-9]+$`), value: "30000-32767",
			sets: to(apiServer, "service-node-port-range"),
		},
		{name: "kube_apiserver_etcd_compaction_interval", kind: interval, value: "5m0s", sets: to(apiServer, "etcd-compaction-interval")},
		{name: "kube_apiserver_storage_backend", kind: oneOf("etcd3"), value: "etcd3", sets: to(apiServer, "storage-backend")},
		{name: "event_ttl_duration", kind: duration, value: "1h0m0s", sets: to(apiServer, "event-ttl")},
		{
			name: "loadbalancer_apiserver", kind: textMapOf("a mapping with address and port", `^\w+$`),
			doc: "Your load balancer in front of the API servers. If it is unset, see `loadbalancer_apiserver_localhost`.",
		},
		{name: "apiserver_loadbalancer_domain_name", kind: hostName, doc: "The load balancer's name. If it is unset, its address is used."},
		{
			name: "supplementary_addresses_in_ssl_keys", kind: flattened(listOf(altName)), value: list(),
			doc: "More names and addresses for the API servers' certificates.",
		},
		{name: "kube_vip_address", kind: anyText, doc: "One more address for those certificates. kube-vip is not installed."},
		{
			name: "kube_config_dir", kind: directory, value: "/etc/kubernetes",
			doc: "Where kubeadm's files are. kubeadm itself knows only the default.",
		},
		{name: "kube_cert_dir", kind: directory, value: "{{ kube_config_dir }}/ssl", doc: "kubeadm's certificate directory."},
		{name: "kube_manifest_dir", kind: directory, value: "{{ kube_config_dir }}/manifests", doc: "Where static pods are defined."},
		{
			name: "kube_cert_validity_period", kind: duration, value: "8760h",
			doc: "How long kubeadm's certificates are valid (Kubernetes 1.31 and later).",
		},
		{name: "kube_ca_cert_validity_period", kind: duration, value: "87600h", doc: "The same for its CAs."},
		{
			name: "kube_asymmetric_encryption_algorithm", kind: oneOf("RSA-2048", "RSA-3072", "RSA-4096", "ECDSA-P256", "ECDSA-P384"),
			value: "RSA-2048",
			doc:   "The keys that kubeadm makes (1.31 and later).",
		},
		{
			name: "kube_kubeadm_apiserver_extra_args", kind: flagMap, value: emptyMapping,
			doc: "More flags for the API server.",
		},
		{name: "kube_kubeadm_controller_extra_args", kind: flagMap, value: emptyMapping, doc: "The same for the controller manager."},
		{name: "kube_kubeadm_scheduler_extra_args", kind: flagMap, value: emptyMapping, doc: "The same for the scheduler."},
		{name: "kubeadm_feature_gates", kind: listOf(gate), value: list(), doc: "kubeadm's feature gates."},
		{name: "kubeadm_ignore_preflight_errors", kind: listOf(anyText), value: list(), doc: "kubeadm's preflight checks to ignore."},
		{name: "kubeadm_init_phases_skip", kind: listOf(anyText), value: list("addon/coredns"), doc: "Phases of `kubeadm init` to skip."},
		{name: "kubeadm_join_phases_skip", kind: listOf(anyText), value: list(), doc: "Phases of `kubeadm join` to skip."},
		{name: "kubeadm_init_timeout", kind: duration, value: "300s", doc: "How long `kubeadm init` or `join` may take."},
	}
}

// stacks is the template that joins the subnets of the IP families in use.
func stacks(ipv4 string) string {
	return "{{ (([" + ipv4 + "] if ipv4_stack | bool else []) + ([" + ipv4 + "_ipv6] if ipv6_stack | bool else [])) | join(',') }}"
}

func nodeVariables() []variable {
	return []variable{
		{
			name: "container_manager", kind: oneOf("containerd", "docker", "crio"), value: "containerd",
			doc: "The kubelet's runtime. Only containerd is installed for you.",
		},
		{
			name: "cri_socket", kind: matching("a unix:// URL", `^unix:///\S+$`), derived: "that of `container_manager`",
			doc: "The runtime's socket.",
		},
		{
			name: "kube_override_hostname", kind: hostName, optional: true, value: "{{ inventory_hostname }}",
			doc: "The node's name. Empty means the host's own name.",
		},
		{
			name: "kubelet_cgroup_driver", kind: oneOf("systemd", "cgroupfs"),
			value: "{{ 'systemd' if containerd_use_systemd_cgroup | bool else 'cgroupfs' }}",
			doc:   "The kubelet's cgroup driver.",
		},
		{name: "kubelet_fail_swap_on", kind: boolean, value: true, doc: "Turn swap off, and have the kubelet refuse it."},
		{name: "kubelet_fail_cgroup_v1", kind: boolean, value: true, doc: "Refuse hosts with cgroup v1 (Kubernetes 1.35 and later)."},
		{name: "kubelet_max_pods", kind: atLeast(1), value: int64(110), doc: "The most pods on a node."},
		{name: "kubelet_feature_gates", kind: listOf(gate), value: list(), doc: "The kubelet's feature gates."},
		{
			name: "kubelet_config_extra_args", kind: mapping, value: emptyMapping,
			doc: "More fields of the KubeletConfiguration.",
		},
		{
			name: "kubelet_custom_flags", kind: commandLine, value: list(),
			doc: "More kubelet flags. Before Kubernetes 1.31, only a flag that takes a list may repeat.",
		},
		{name: "containerd_use_systemd_cgroup", kind: boolean, value: true, doc: "Let systemd manage containers' cgroups."},
		{name: "containerd_storage_dir", kind: directory, value: "/var/lib/containerd", doc: "Where containerd keeps images."},
		{name: "containerd_state_dir", kind: directory, value: "/run/containerd", doc: "Where it keeps its state."},
		{name: "containerd_extra_runtime_args", kind: flatMapping, value: emptyMapping, doc: "More keys for its CRI plugin."},
	}
}

func systemVariables() []variable {
	return []variable{
		{
			name: "preinstall_selinux_state", kind: oneOf("enforcing", "permissive", "disabled"), value: "permissive",
			doc: "SELinux's mode, where it is on. The default is only for hosts that get a kubelet.",
		},
		{name: "disable_fapolicyd", kind: boolean, value: true, doc: "Stop fapolicyd, which lets only packaged programs run."},
	}
}
