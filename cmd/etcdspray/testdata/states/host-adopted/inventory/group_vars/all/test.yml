etcd_experimental_initial_corrupt_check: yes
etcd_max_request_bytes: 1572864
etcd_snapshot_count: "2500"
kube_kubeadm_apiserver_extra_args: {shutdown-watch-termination-grace-period: 1s}
