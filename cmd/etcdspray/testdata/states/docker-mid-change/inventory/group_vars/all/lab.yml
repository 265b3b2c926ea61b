# The lab's mirror and registry.
github_url: http://10.77.0.1:8080
dl_k8s_io_url: http://10.77.0.1:8080
quay_image_repo: 10.77.0.1:5000
kube_image_repo: 10.77.0.1:5000
docker_image_repo: 10.77.0.1:5000

etcd_version: 3.6.17
kube_version: 1.34.3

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

# This lab has no pod network.
kubeadm_init_phases_skip:
  - addon/coredns
  - addon/kube-proxy

# The lab packs its own files, so upstream's checksums do not fit them.
cni_binary_checksum: "sha256:d3aec9bd828410275f41eb945d4217647d6fce0391b8e272345ecdaa6dbbfe45"
containerd_archive_checksum: "sha256:7eb15e1bf9660966ae6c794a39aa637ec4434e165ab2dfb508d7b2f6295e8e2c"
crictl_binary_checksum: "sha256:75014dbb90d1e725f5bb568e38ba1df81c819fd8228c958a2dd2a43316578422"
etcd_binary_checksum: "sha256:924253cb75dadcd12477af83a4fcf33e98058f78416b0ce679b56334768d1002"
kubeadm_binary_checksum: "sha256:8a78431976f40cbd8740b20035632fd21f35184aec7257319a82ae218a1fb7ee"
kubectl_binary_checksum: "sha256:2b517868691cbf8eb1d628969c6233f8d82ea30397e9ccac92d5cf680e8ea83a"
kubelet_binary_checksum: "sha256:2ad870ad8534b0060053fae12b24bd7983ca093ab445e1f8effb52b5cf0690d7"
runc_binary_checksum: "sha256:9a87d5bcdd630ec420ec56a6c21b70aa6960edcefe1cf4bb181cee290bdd6b98"
