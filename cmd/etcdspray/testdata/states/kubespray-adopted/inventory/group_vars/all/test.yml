kube_kubeadm_apiserver_extra_args: {shutdown-watch-termination-grace-period: 1s}
