etcd_deployment_type: kubeadm
etcd_election_timeout: 2000
kube_kubeadm_apiserver_extra_args: {shutdown-watch-termination-grace-period: 1s}
