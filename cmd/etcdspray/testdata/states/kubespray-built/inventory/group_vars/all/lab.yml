# The lab's mirror and registry.
github_url: http://10.77.0.1:8080
dl_k8s_io_url: http://10.77.0.1:8080
quay_image_repo: 10.77.0.1:5000
kube_image_repo: 10.77.0.1:5000
docker_image_repo: 10.77.0.1:5000

etcd_version: 3.6.17
kube_version: 1.33.4

# The lab's container runtime.
runc_version: 1.1.5
cni_version: 1.1.1
crictl_version: 1.34.0
containerd_version: 1.6.20

# What Kubernetes needs on hosts that are themselves containers.
containerd_use_systemd_cgroup: false
containerd_extra_runtime_args:
  restrict_oom_score_adj: true
  disable_hugetlb_controller: true
kubelet_cgroup_driver: cgroupfs
kubelet_fail_swap_on: false
kubelet_feature_gates:
  - KubeletInUserNamespace=true
kubelet_config_extra_args:
  # The hosts share the machine's disk, however full that is.
  imageGCHighThresholdPercent: 100
  evictionHard:
    nodefs.available: 0%
    nodefs.inodesFree: 0%
    imagefs.available: 0%
kubeadm_ignore_preflight_errors:
  - SystemVerification
  - Swap
  - NumCPU
# The limit belongs to the whole machine, so a host must not change it.
kube_proxy_conntrack_max_per_core: 0

# The lab's pod network.
kube_network_plugin: flannel
flannel_version: 0.28.4
# The machine's kernel may have no IPVS.
kube_proxy_mode: iptables

# The lab packs its own files, so upstream's checksums do not fit them.
cni_binary_checksum: "sha256:d3aec9bd828410275f41eb945d4217647d6fce0391b8e272345ecdaa6dbbfe45"
containerd_archive_checksum: "sha256:7eb15e1bf9660966ae6c794a39aa637ec4434e165ab2dfb508d7b2f6295e8e2c"
crictl_binary_checksum: "sha256:75014dbb90d1e725f5bb568e38ba1df81c819fd8228c958a2dd2a43316578422"
etcd_binary_checksum: "sha256:924253cb75dadcd12477af83a4fcf33e98058f78416b0ce679b56334768d1002"
kubeadm_binary_checksum: "sha256:74118eb38a4be956a6ded4518218fb6034d0222f6410de4902094ff1d26d9a74"
kubectl_binary_checksum: "sha256:08052b2277ded15a57244de95b93529c35ffa434768de9a459da104cead6b54f"
kubelet_binary_checksum: "sha256:57ca988830e37bf769d8e2bca2c9c8cc03d95ce210af40c0805e365548e209eb"
runc_binary_checksum: "sha256:9a87d5bcdd630ec420ec56a6c21b70aa6960edcefe1cf4bb181cee290bdd6b98"
