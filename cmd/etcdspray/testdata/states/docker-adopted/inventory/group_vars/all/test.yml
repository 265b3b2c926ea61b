etcd_memory_limit: 0
kube_kubeadm_apiserver_extra_args: {shutdown-watch-termination-grace-period: 1s}
