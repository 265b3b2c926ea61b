# Left over from Kubespray v2.18. etcdspray warns of it; `etcdspray deprecations --fix` fixes it.
etcd_kubeadm_enabled: false

etcd_deployment_type: docker
container_manager: docker
etcd_snapshot_count: 50000
etcd_memory_limit: 4G
etcd_cpu_limit: 2048
