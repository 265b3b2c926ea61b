
ping_access_ip: false
coredns_version: 1.12.1
pod_infra_version: "3.10"
resolvconf_mode: none
enable_nodelocaldns: false
enable_dns_autoscaler: false
kubelet_swap_behavior: NoSwap
containerd_limit_open_file_num: 16384
containerd_base_runtime_spec_rlimit_nofile: 16384
image_command_tool: crictl
nerdctl_download_url: "{{ crictl_download_url }}"
nerdctl_archive_checksum: "{{ crictl_binary_checksum }}"
containerd_runc_runtime:
  {name: runc, type: io.containerd.runc.v2, engine: "", root: "", base_runtime_spec: cri-base.json, options: {SystemdCgroup: "false"}}
containerd_max_container_log_line_size: "16384\n    {{ 'restrict_oom_score_adj = true' if containerd_version < '2' else '' }}"
coredns_image_repo: 10.77.0.1:5000/coredns/coredns
