title: Kubernetes
rules:
  - id: dual-stack
    kind: rename
    names: enable_dual_stack_networks
    to: ipv6_stack
    deprecated: v2.28
    harmless: {enable_dual_stack_networks: "false"}
    advice: ipv4_stack and ipv6_stack each turn one address family on.

  - id: disable-swap
    kind: rename
    names: disable_swap
    to: kubelet_fail_swap_on
    removed: v2.22
    harmless: {disable_swap: "true"}
    advice: The value stays the same.

  - id: kubelet-node-settings
    kind: rename
    names: kubelet_node_{custom_flags,config_extra_args}
    to: kubelet_{custom_flags,config_extra_args}
    only: kube_node
    removed: v2.27
    advice: Set the new name in group_vars/kube_node.

  - id: master-reserved
    kind: rename
    names: "{kube,system}_master_{cpu,memory,ephemeral_storage,pid}_reserved"
    to: "{kube,system}_{cpu,memory,ephemeral_storage,pid}_reserved"
    only: kube_control_plane
    removed: v2.27
    advice: Set the new name in group_vars/kube_control_plane.

  - id: eviction-hard-control-plane
    kind: removal
    names: eviction_hard_control_plane
    new: eviction_hard
    removed: master
    today: refused
    advice: Set eviction_hard in group_vars/kube_control_plane.

  - id: kubelet-static-pod-path
    kind: removal
    names: kubelet_static_pod_path
    removed: v2.31
    today: refused
    advice: Static pods are read from kube_manifest_dir.

  - id: dynamic-kubelet-configuration
    kind: removal
    names: dynamic_kubelet_configuration{,_dir}
    removed: v2.20
    with: {dynamic_kubelet_configuration: "true"}
    harmless:
      dynamic_kubelet_configuration: "false"
      dynamic_kubelet_configuration_dir: "{{ kubelet_config_dir | default(default_kubelet_config_dir) }}"
    advice: Kubernetes dropped the feature.

  - id: force-certificate-regeneration
    kind: removal
    names: force_certificate_regeneration
    removed: v2.16
    harmless: {force_certificate_regeneration: "false"}
    advice: The nearest setting is auto_renew_certificates.

  - id: apiserver-insecure-port
    kind: removal
    names: kube_apiserver_insecure_{port,bind_address,endpoint}
    removed: v2.20
    harmless: {kube_apiserver_insecure_port: "0"}
    advice: The API server has no plain HTTP port any more.

  - id: apiserver-count
    kind: removal
    names: kube_apiserver_count
    removed: master
    advice: API servers find each other through leases.

  - id: pod-security-policy
    kind: removal
    names: podsecuritypolicy_{enabled,restricted_spec,privileged_spec}
    removed: v2.24
    with: {podsecuritypolicy_enabled: "true"}
    harmless: {podsecuritypolicy_enabled: "false"}
    advice: Kubernetes dropped the feature, so these policies protect nothing. Use Pod Security Admission (kube_pod_security_use_default).

  - id: kubeadm-patches
    kind: list
    names: kubeadm_patches
    new: a list of patches
    removed: v2.27
    today: breaks
    advice: Write each patch inline, with its target. dest_dir became kubeadm_patches_dir.

  - id: localhost-loadbalancer
    kind: removal
    names: use_localhost_as_kubeapi_loadbalancer
    removed: v2.22
    harmless: {use_localhost_as_kubeapi_loadbalancer: "false"}
    advice: Kubespray detects when it is needed.

  - id: loadbalancer-name-default
    kind: default
    names: apiserver_loadbalancer_domain_name
    old: lb-apiserver.kubernetes.local
    new: the load balancer's address, or localhost
    removed: v2.30
    advice: Set the old name to keep the endpoint and the names in the certificate.

  - id: in-tree-cloud-provider
    kind: value
    names: cloud_provider
    values: [gce, aws, azure, openstack, vsphere, oci]
    new: "cloud_provider: external"
    removed: v2.27
    today: refused
    advice: Name the provider in external_cloud_provider. For gce, aws and azure, deploy the controller yourself and give manual.

  - id: in-tree-cloud-settings
    kind: removal
    names: >-
      openstack_{auth_url,username,password,region,tenant_id,tenant_name,domain_id,domain_name}
      vsphere_{user,password,datacenter,datastore,insecure,public_network,resource_pool,scsi_controller_type}
      vsphere_{vcenter_ip,vcenter_port,working_dir}
      azure_{loadbalancer_sku,disable_outbound_snat,exclude_master_from_standard_lb,use_instance_metadata}
    new: the settings of the external provider
    removed: v2.27
    advice: Kubernetes dropped its built-in cloud providers. See external_openstack_* and external_vsphere_*.

  - id: openstack-octavia
    kind: removal
    names: external_openstack_lbaas_use_octavia
    removed: v2.22
    harmless: {external_openstack_lbaas_use_octavia: "true"}
    advice: Octavia is always used.

  - id: oci-controller-version
    kind: removal
    names: oci_cloud_controller_version
    removed: v2.28
    advice: It belonged to the provider oci, which the external provider replaced.
