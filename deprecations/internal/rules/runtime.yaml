title: Container runtimes and hosts
rules:
  - id: container-manager-default
    kind: default
    names: container_manager
    old: docker
    new: containerd
    removed: v2.18
    advice: Set docker if the running cluster was built with the old default.

  - id: resolvconf-mode-default
    kind: default
    names: resolvconf_mode
    old: docker_dns
    new: host_resolvconf
    removed: v2.18
    advice: Set docker_dns to keep the old behaviour.

  - id: containerd-config
    kind: removal
    names: containerd_config
    new: containerd_grpc_*, containerd_debug_level, containerd_metrics_* and containerd_registries_mirrors
    removed: v2.16
    advice: Each setting of the map has a variable of its own.

  - id: containerd-untrusted-runtime
    kind: removal
    names: containerd_untrusted_runtime_{type,engine,root} containerd_metadata_root_dir
    removed: v2.16
    advice: Declare further runtimes in containerd_additional_runtimes.

  - id: containerd-runtimes
    kind: removal
    names: containerd_runtimes
    new: containerd_runc_runtime and containerd_additional_runtimes
    removed: v2.18
    advice: Split the list into runc and the rest.

  - id: containerd-insecure-registries
    kind: removal
    names: containerd_insecure_registries
    new: containerd_registries_mirrors
    removed: v2.23
    advice: List each registry as a prefix with its mirrors, and set skip_verify on those.

  - id: containerd-registries
    kind: removal
    names: containerd_registries
    new: containerd_registries_mirrors
    removed: v2.24
    advice: List each registry as a prefix with its mirrors.

  - id: containerd-use-config-path
    kind: removal
    names: containerd_use_config_path
    removed: v2.27
    harmless: {containerd_use_config_path: "true"}
    advice: It is always on.

  - id: containerd-packages
    kind: removal
    names: containerd_fedora_repo_{component,repokey} containerd_repo_key_info runc_binary
    removed: v2.18
    advice: containerd and runc come as upstream binaries. For a mirror, set containerd_download_url and runc_download_url.

  - id: containerd-repositories
    kind: removal
    names: containerd_{debian,ubuntu}_repo_component containerd_repo_info
    removed: v2.28
    advice: containerd comes as an upstream binary, and its old packages are no longer cleaned up.

  - id: extras-repository
    kind: removal
    names: extras_rh_repo_{base_url,gpgkey}
    removed: v2.16
    advice: The extras repository is no longer added.

  - id: nerdctl-enabled
    kind: removal
    names: nerdctl_enabled
    removed: v2.18
    harmless: {nerdctl_enabled: "true"}
    advice: nerdctl is always installed with containerd.

  - id: nerdctl-extra-flags
    kind: removal
    names: nerdctl_extra_flags
    removed: v2.23
    harmless: {nerdctl_extra_flags: ""}
    advice: Registries are configured in containerd_registries_mirrors.

  - id: cri-dockerd-enabled
    kind: removal
    names: cri_dockerd_enabled
    removed: v2.20
    harmless: {cri_dockerd_enabled: "true"}
    with: {container_manager: docker}
    advice: cri-dockerd is always installed with Docker.

  - id: docker-storage-setup
    kind: removal
    names: >-
      docker_container_storage_setup_{auto_extend_pool,chunk_size,container_root_lv_size,container_thinpool}
      docker_container_storage_setup_{data_size,device_wait_timeout,growpart,min_data_size,profile_name,repository}
      docker_container_storage_setup_{pool_autoextend_percent,pool_autoextend_threshold,storage_driver,version,wipe_signatures}
      growpart_azure_enabled
    removed: v2.26
    advice: These settings were removed together with support for RHEL 7 and CentOS 7. Prepare the disks beforehand.

  - id: crio-registries-mirrors
    kind: removal
    names: crio_registries_mirrors
    new: crio_registries
    removed: v2.19
    advice: Each entry of the new list is a registry with its mirrors.

  - id: crio-packages
    kind: removal
    names: crio_add_repos crio_kubernetes_version_matrix skopeo_packages
    removed: v2.21
    advice: CRI-O and skopeo come as upstream binaries. For a mirror, set crio_download_url and skopeo_download_url.

  - id: crio-pids-limit
    kind: removal
    names: crio_pids_limit
    removed: v2.22
    advice: Limit processes in the kubelet, with kubelet_pod_pids_limit.

  - id: crun-bin-dir
    kind: removal
    names: crun_bin_dir
    removed: v2.22
    advice: crun is installed in bin_dir.

  - id: runtime-release-urls
    kind: removal
    names: "{crun,kata_containers}_release_url"
    to: "{crun,kata_containers}_download_url"
    removed: v2.16
    advice: The new variable takes the full URL of the file.

  - id: hosts-file
    kind: removal
    names: populate_{inventory,loadbalancer_apiserver,localhost_entries}_to_hosts_file etc_hosts_localhost_entries
    removed: v2.29
    harmless:
      populate_inventory_to_hosts_file: "false"
      populate_loadbalancer_apiserver_to_hosts_file: "false"
      populate_localhost_entries_to_hosts_file: "false"
    advice: /etc/hosts is no longer edited, so names must resolve through DNS.

  - id: required-packages
    kind: removal
    names: common_required_pkgs debian_os_family_extensions
    removed: v2.25
    advice: Kubespray keeps its own list of packages. Install further ones beforehand.

  - id: conntrack-modules
    kind: removal
    names: conntrack_modules
    removed: v2.29
    advice: The list of kernel modules is fixed.

  - id: reset-network-service
    kind: removal
    names: reset_restart_network_service_name
    removed: v2.27
    advice: The network service is detected.

  - id: test-image
    kind: removal
    names: test_image_{repo,tag}
    removed: v2.16
    minor: true
    advice: Only Kubespray's own tests used this image.

  - id: socat-image
    kind: removal
    names: install_socat_image_{repo,tag}
    removed: v2.20
    minor: true
    advice: socat is no longer installed from an image.
