title: Groups, versions and downloads
rules:
  - id: legacy-group
    kind: group
    names: kube-master kube-node calico-rr no-floating
    to: kube_control_plane kube_node calico_rr no_floating
    deprecated: v2.16
    advice: Rename the group together with its group_vars and the templates that name it.

  - id: legacy-cluster-group
    kind: group
    names: k8s-cluster
    to: k8s_cluster
    deprecated: v2.16
    removed: v2.27
    advice: Rename the group together with its group_vars and the templates that name it.

  - id: version-prefix
    kind: version
    names: >-
      {kube,etcd,pod_infra,cni,crictl,crio,runc,skopeo,helm,yq,argocd,cert_manager,dnsautoscaler}_version
      calico{,_apiserver,_cni,_ctl,_policy,_typha}_version
      {cilium,cilium_cli,flannel,flannel_cni,kube_ovn,kube_router,kube_vip,metallb,multus,gateway_api}_version
      {aws_ebs,azure,cinder,gcp_pd}_csi_plugin_version local_{path,volume}_provisioner_version
      {coredns,ingress_nginx,metrics_server,netcheck,node_feature_discovery,scheduler_plugins}_version
      kube_major_version kube_version_min_required calico_min_version_required
    new: the version without its v
    removed: v2.28
    refused_in: v2.28
    today: breaks
    advice: Add the v to each URL and tag that is built from the version. etcdspray accepts both forms.

  - id: url-version-prefix
    kind: custom
    names: >-
      {kubelet,kubectl,kubeadm,etcd,cni,crictl,crio,runc,skopeo,helm,yq,calicoctl,calico_crds,ciliumcli}_download_url
      {etcd,flannel,flannel_init,kube_router,kube_vip,multus,metallb,metrics_server,dnsautoscaler}_image_tag
      calico_{node,cni,policy,typha,apiserver}_image_tag cilium{,_operator,_hubble_relay}_image_tag
      cert_manager_{controller,cainjector,webhook}_image_tag local_{path,volume}_provisioner_image_tag
      {aws_ebs,azure,cinder,gcp_pd}_csi_plugin_image_tag {coredns,node_feature_discovery}_image_tag
      kube_ovn{,_vpc}_container_image_tag scheduler_plugins_{controller,scheduler}_image_tag argocd_install_url
    old: a URL or tag that takes its v from the version
    new: a v in front of the version
    removed: v2.28
    today: breaks
    advice: The template has to add it.

  - id: checksum-algorithm
    kind: checksum
    names: >-
      {etcd,cni,kubelet,kubectl,kubeadm,yq,calicoctl,ciliumcli,crictl,runc,crun,kata_containers,skopeo}_binary_checksum
      gvisor_{runsc,containerd_shim}_binary_checksum {crio,cri_dockerd,helm,youki,nerdctl,containerd}_archive_checksum
    new: sha256:<hex>
    removed: v2.28
    today: breaks
    advice: Put the algorithm in front of the digits.

  - id: checksum-tables
    kind: removal
    names: >-
      {crictl,kubelet,kubectl,kubeadm,runc,crun,youki,yq}_checksums
      {etcd,cni,calicoctl,ciliumcli,kata_containers,gvisor_runsc,gvisor_containerd_shim,skopeo}_binary_checksums
      {crio,helm,cri_dockerd,nerdctl,containerd}_archive_checksums
    new: the variable for one file, such as etcd_binary_checksum
    removed: v2.28
    readable: true
    advice: Kubespray's own tables override the inventory.

  - id: version-tables
    kind: removal
    names: etcd_supported_versions pod_infra_supported_versions kube_major_version
    new: etcd_version, pod_infra_version or kube_version
    removed: v2.29
    readable: true
    advice: Kubespray's own values override the inventory. Set the version itself.

  - id: cri-version-tables
    kind: removal
    names: "{crictl,crio}_supported_versions"
    new: crictl_version or crio_version
    removed: v2.29
    advice: Set the version itself.

  - id: pod-infra-supported-version
    kind: removal
    names: pod_infra_supported_version
    new: pod_infra_version
    removed: v2.24
    advice: Set the version itself.

  - id: kubeadm-version
    kind: removal
    names: kubeadm_version
    new: kube_version
    removed: v2.26
    harmless: {kubeadm_version: "{{ kube_version }}"}
    advice: kubeadm always has the version of Kubernetes.

  - id: kubeadm-config-api-version
    kind: removal
    names: kubeadm_config_api_version
    removed: v2.31
    harmless: {kubeadm_config_api_version: v1beta4}
    advice: The configuration is always v1beta4.

  - id: kube-version-default
    kind: default
    names: kube_version
    old: a version pinned in the sample
    new: the newest that the release knows
    removed: v2.28
    advice: Pin it, or Kubernetes is upgraded along with Kubespray.

  - id: kube-image-repo
    kind: value
    names: kube_image_repo
    values: [k8s.gcr.io]
    new: "kube_image_repo: registry.k8s.io"
    deprecated: v2.20
    advice: New images are published to registry.k8s.io only.

  - id: role-facts
    kind: removal
    names: is_etcd_master is_kube_master
    new: a test of group_names
    removed: v2.27
    advice: Test whether the host is in the group etcd or kube_control_plane.

  - id: fallback-ips
    kind: removal
    names: fallback_ips
    new: hostvars[host].main_ip
    removed: v2.27
    advice: Each host now has its own address variable, which was fallback_ip in v2.27.

  - id: first-kube-master
    kind: rename
    names: first_kube_master
    to: first_kube_control_plane_address
    removed: v2.18
    advice: Only the name changed.

  - id: ssh-bastion-config-name
    kind: rename
    names: ssh_bastion_confing__name
    to: ssh_bastion_config_name
    removed: v2.31
    advice: The old name was misspelt.

  - id: short-filter-name
    kind: filter
    names: ipaddr
    to: ansible.utils.ipaddr
    deprecated: v2.25
    minor: true
    advice: The filter lives in a collection, and the short name depends on a redirect.
