container_manager: docker
etcd_deployment_type: docker
etcd_election_timeout: 2000
kube_kubeadm_apiserver_extra_args: {shutdown-watch-termination-grace-period: 1s}
