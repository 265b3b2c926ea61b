title: Networking
rules:
  - id: nodeport-addresses-cidr
    kind: removal
    names: kube_proxy_nodeport_addresses_cidr
    new: kube_proxy_nodeport_addresses
    deprecated: v2.15
    readable: true
    minor: true
    advice: The new variable is a list.

  - id: kube-proxy-conntrack-max
    kind: removal
    names: kube_proxy_conntrack_max
    removed: v2.17
    advice: Use kube_proxy_conntrack_max_per_core and kube_proxy_conntrack_min.

  - id: kube-proxy-udp-idle-timeout
    kind: removal
    names: kube_proxy_udp_idle_timeout
    removed: v2.22
    advice: kube-proxy dropped the setting.

  - id: coredns-host-network
    kind: removal
    names: coredns_host_network coredns_port
    removed: v2.25
    harmless: {coredns_host_network: "false", coredns_port: "53"}
    advice: CoreDNS runs in the pod network, on port 53.

  - id: coredns-image-namespace
    kind: removal
    names: coredns_image_is_namespaced
    removed: v2.28
    advice: Give the full path in coredns_image_repo.

  - id: nodelocaldns-memory-requests
    kind: rename
    names: nodelocaldnsdns_memory_requests
    to: nodelocaldns_memory_requests
    removed: v2.17
    advice: The old name was misspelt.

  - id: ovn4nfv-plugin
    kind: value
    names: kube_network_plugin
    values: [ovn4nfv]
    removed: v2.18
    today: refused
    advice: Move to another network plugin, or set cni and deploy this one yourself.

  - id: ovn4nfv
    kind: removal
    names: >-
      {nfn_agent,ovn4nfv_cni,ovn_controller}_{cpu,memory}_{limit,request} ovn_control_plane_{cpu,memory}_request
      ovn4nfv_{k8s_plugin,ovn}_image_{repo,tag,version}
    removed: v2.18
    with: {kube_network_plugin: ovn4nfv}
    advice: The plugin is no longer deployed.

  - id: canal-plugin
    kind: value
    names: kube_network_plugin
    values: [canal]
    removed: v2.22
    today: refused
    advice: Move to another network plugin, or set cni and deploy this one yourself.

  - id: canal
    kind: removal
    names: canal_{cert_dir,iface,masquerade,policy_dir}
    removed: v2.22
    with: {kube_network_plugin: canal}
    advice: The plugin is no longer deployed.

  - id: weave-plugin
    kind: value
    names: kube_network_plugin
    values: [weave]
    removed: v2.29
    today: refused
    advice: Move to another network plugin, or set cni and deploy this one yourself.

  - id: weave
    kind: removal
    names: >-
      weave_{checkpoint_disable,conn_limit,expect_npc,expose_ip,extra_args,hairpin_mode,ipalloc_init,ipalloc_range}
      weave_{iptables_backend,kube_peers,metrics_addr,mtu,no_masq_local,npc_extra_args,password,status_addr,version}
      weave_{kube,npc}_image_{repo,tag}
    removed: v2.29
    with: {kube_network_plugin: weave}
    advice: The plugin is no longer deployed.

  - id: calico-ipip
    kind: rename
    names: ipip
    to: calico_ipip_mode
    booleans: {true: Always, false: Never}
    removed: v2.19
    today: refused
    advice: True became Always, and false Never. The default moved to VXLAN, so check calico_vxlan_mode and calico_network_backend too.

  - id: calico-ipip-mode
    kind: rename
    names: ipip_mode
    to: calico_ipip_mode
    removed: v2.19
    today: refused
    advice: The default moved to VXLAN, so check calico_vxlan_mode and calico_network_backend too.

  - id: calico-auto-allocate-blocks
    kind: rename
    names: calcio_ipam_autoallocateblocks
    to: calico_ipam_autoallocateblocks
    removed: v2.20
    today: refused
    advice: The old name was misspelt.

  - id: calico-cni-pool
    kind: removal
    names: calico_cni_pool{,_ipv6}
    removed: v2.29
    harmless: {calico_cni_pool: "true", calico_cni_pool_ipv6: "true"}
    advice: Calico chooses among its own IP pools.

  - id: calico-upgrade
    kind: removal
    names: calico_upgrade_{enabled,needed,url,version}
    removed: v2.16
    minor: true
    advice: These settings were for the upgrade from Calico 2 to 3.

  - id: calico-flexvol
    kind: removal
    names: calico_flexvol_{image_repo,image_tag,version}
    removed: v2.27
    minor: true
    advice: The image is no longer used.

  - id: calico-crds-archive
    kind: removal
    names: calico_crds_archive_checksum{,s}
    removed: v2.28
    advice: The definitions come as one file, not as an archive. Check calico_crds_download_url if you set it.

  - id: network-download-urls
    kind: removal
    names: calicoctl_alternate_download_url flannel_cni_download_url
    removed: v2.23
    minor: true
    advice: Nothing is downloaded from there any more.

  - id: flannel-cni-binary
    kind: removal
    names: flannel_cni_binary_checksum{,s}
    removed: v2.19
    minor: true
    advice: The plugin comes in an image.

  - id: cilium-ipsec
    kind: removal
    names: cilium_ipsec_enabled
    new: "cilium_encryption_enabled: true and cilium_encryption_type: ipsec"
    deprecated: v2.19
    harmless: {cilium_ipsec_enabled: "false"}
    advice: It is refused together with any other type of encryption.

  - id: cilium-bpf-clock-probe
    kind: removal
    names: cilium_enable_bpf_clock_probe
    removed: v2.31
    advice: Pass the setting in cilium_extra_values if you need it.

  - id: cilium-hubble-images
    kind: rename
    names: cilium_hubble_{certgen,envoy}_image_{repo,tag}
    to: cilium_{certgen,envoy}_image_{repo,tag}
    removed: master
    advice: Only the name changed.

  - id: cilium-init-image
    kind: removal
    names: cilium_init_image_{repo,tag}
    removed: v2.21
    minor: true
    advice: The image is no longer used.

  - id: cilium-remove-old-resources
    kind: removal
    names: cilium_remove_old_resources
    removed: v2.30
    harmless: {cilium_remove_old_resources: "false"}
    advice: Resources of an installation from before v2.28 are no longer cleaned up.

  - id: kube-ovn-prefix
    kind: rename
    names: enable_ssl encap_checksum traffic_mirror
    to: kube_ovn_{enable_ssl,encap_checksum,traffic_mirror}
    removed: v2.19
    with: {kube_network_plugin: kube-ovn}
    advice: The name gained a prefix. Roles of your own may use the same word.

  - id: multus-cni-version
    kind: removal
    names: multus_cni_version
    removed: v2.27
    advice: Multus is no longer told a CNI version.

  - id: gateway-api-channel
    kind: rename
    names: gateway_api_experimental_channel
    to: gateway_api_channel
    booleans: {true: experimental, false: standard}
    removed: v2.28
    harmless: {gateway_api_experimental_channel: "false"}
    advice: True became experimental, and false standard.
