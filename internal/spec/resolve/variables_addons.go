package resolve

import (
	"slices"
)

func networkVariables() []variable {
	return slices.Concat([]variable{
		{
			name: "kube_network_plugin", kind: word, value: "calico",
			doc: "The pod network, which is installed only if you set this: flannel, calico or custom_cni. " +
				"Workers get etcd client certificates for flannel, cilium, and calico with `calico_datastore: etcd`.",
		},
		{name: "custom_cni_manifests", kind: listOf(anyText), value: list(), doc: "Files on the controller. They may hold templates."},
		{name: "cilium_version", kind: release, value: "1.20.1", doc: "For the command that installs Cilium."},
		{name: "cilium_kube_proxy_replacement", kind: anyText, doc: "If true or strict, kube-proxy is not installed."},
		{name: "kube_router_run_service_proxy", kind: boolean, value: false, doc: "The same with kube-router."},
	}, flannelVariables(), calicoVariables())
}

func imageVariables(prefix, repo, tag string) []variable {
	return []variable{
		{name: prefix + "_image_repo", kind: repository, value: repo, doc: "An image."},
		{name: prefix + "_image_tag", kind: imageTag, value: tag, doc: "Its tag."},
	}
}

func flannelVariables() []variable {
	return slices.Concat([]variable{
		{name: "flannel_version", kind: release, value: "0.28.4", doc: "flannel's release."},
		{name: "flannel_cni_version", kind: imageTag, value: "1.7.1-flannel1", doc: "That of its CNI plugin."},
		{
			name: "etcdspray_flannel_manifest_url", kind: webURL, doc: "Where to get its manifest.",
			value: "{{ github_url }}/flannel-io/flannel/raw/v{{ flannel_version }}/Documentation/kube-flannel.yml",
		},
		{name: "etcdspray_flannel_manifest_checksum", kind: checksum, doc: "Its checksum, if it is not a published one."},
		{name: "flannel_backend_type", kind: oneOf("vxlan", "host-gw", "wireguard"), value: "vxlan", doc: "How nodes pass packets on."},
		{name: "flannel_vxlan_vni", kind: integer(1, 1<<24-1), value: int64(1), doc: "The VXLAN's ID."},
		{name: "flannel_vxlan_port", kind: port, value: int64(8472), doc: "Its port."},
		{name: "flannel_vxlan_direct_routing", kind: boolean, value: false, doc: "Route directly within a subnet."},
		{name: "flannel_interface", kind: anyText, doc: "The interface to use."},
		{name: "flannel_interface_regexp", kind: anyText, doc: "A pattern for its name or address."},
	},
		imageVariables("flannel", "{{ docker_image_repo }}/flannel/flannel", "v{{ flannel_version }}"),
		imageVariables("flannel_init", "{{ docker_image_repo }}/flannel/flannel-cni-plugin", "v{{ flannel_cni_version }}"))
}

func calicoVariables() []variable {
	mode, mtu := oneOf("Always", "CrossSubnet", "Never"), integer(0, 65535)
	return slices.Concat([]variable{
		{name: "calico_version", kind: release, value: "3.31.7", doc: "Calico's release."},
		{
			name: "etcdspray_calico_manifest_url", kind: webURL, doc: "Where to get its manifest.",
			value: "{{ github_url }}/projectcalico/calico/raw/v{{ calico_version }}/manifests/" +
				"{{ 'calico' if calico_network_backend == 'bird' else 'calico-vxlan' }}.yaml",
		},
		{name: "etcdspray_calico_manifest_checksum", kind: checksum, doc: "Its checksum, if it is not a published one."},
		{name: "calico_datastore", kind: oneOf("kdd", "etcd"), value: "kdd", doc: "With etcd, Calico is yours to install."},
		{name: "calico_network_backend", kind: oneOf("vxlan", "bird", "none"), value: "vxlan", doc: "How nodes learn routes."},
		{name: "calico_vxlan_mode", kind: mode, value: "Always", doc: "When IPv4 goes through VXLAN."},
		{name: "calico_vxlan_mode_ipv6", kind: mode, value: "Always", doc: "The same for IPv6."},
		{name: "calico_ipip_mode", kind: mode, value: "Never", doc: "When IPv4 goes through IP in IP, which takes the backend bird."},
		{name: "calico_mtu", kind: mtu, doc: "The MTU of pods and tunnels. If it is unset, Calico finds it out."},
		{name: "calico_veth_mtu", kind: mtu, doc: "The same, and wins over it."},
		{name: "calico_pool_blocksize", kind: integer(20, 32), value: int64(26), doc: "The size of each node's IPv4 blocks."},
		{name: "calico_pool_blocksize_ipv6", kind: integer(116, 128), value: int64(122), doc: "The same for IPv6."},
		{name: "nat_outgoing", kind: boolean, value: true, doc: "Masquerade IPv4 that leaves Calico's pool."},
		{name: "nat_outgoing_ipv6", kind: boolean, value: false, doc: "The same for IPv6."},
		{name: "calico_ip_auto_method", kind: anyText, value: "kubernetes-internal-ip", doc: "How a node picks its IPv4 interface."},
		{name: "calico_ip6_auto_method", kind: anyText, value: "kubernetes-internal-ip", doc: "The same for IPv6."},
	},
		imageVariables("calico_node", "{{ quay_image_repo }}/calico/node", "v{{ calico_version }}"),
		imageVariables("calico_cni", "{{ quay_image_repo }}/calico/cni", "v{{ calico_version }}"),
		imageVariables("calico_policy", "{{ quay_image_repo }}/calico/kube-controllers", "v{{ calico_version }}"))
}

func dnsVariables() []variable {
	return append([]variable{
		{
			name: "dns_mode", kind: oneOf("coredns", "coredns_dual", "manual", "none"), value: "coredns",
			doc: "The cluster's DNS. coredns_dual gives one CoreDNS, like coredns.",
		},
		{name: "deploy_coredns", kind: boolean, value: true, doc: "If false, CoreDNS is yours to install at `skydns_server`."},
		{name: "skydns_server", kind: ipAddress, derived: "the third address of the service subnet", doc: "CoreDNS's address."},
		{name: "manual_dns_server", kind: anyText, doc: "With `dns_mode: manual`, the name servers for pods, comma-separated."},
		{
			name: "upstream_dns_servers", kind: listOf(nameServer), value: list(),
			doc: "Where CoreDNS sends other names. If it is empty, it uses its node's name servers.",
		},
		{name: "coredns_external_zones", kind: zoneList, value: list(), doc: "Domains with name servers of their own."},
		{name: "dns_etchosts", kind: lines, doc: "Lines as in /etc/hosts, for CoreDNS to answer from."},
		{name: "enable_coredns_reverse_dns_lookups", kind: boolean, value: true, doc: "Answer for the cluster's addresses too."},
		{name: "coredns_svc_name", kind: dnsLabel, value: "coredns", doc: "The name of its Service."},
		{name: "dns_min_replicas", kind: atLeast(1), doc: "The number of its pods. If it is unset, two, or one on a single node."},
		{name: "dns_cpu_requests", kind: quantity, value: "100m", doc: "The processor time of each."},
		{name: "dns_memory_requests", kind: quantity, value: "70Mi", doc: "The memory of each."},
		{name: "dns_memory_limit", kind: quantity, value: "300Mi", doc: "The most memory of each."},
		{name: "coredns_version", kind: release, derived: "by `kube_version`", doc: "CoreDNS's release."},
	}, imageVariables("coredns", "{{ kube_image_repo }}/coredns/coredns", "v{{ coredns_version }}")...)
}
