# Left over from Kubespray v2.18. etcdspray warns of it; `etcdspray deprecations --fix` fixes it.
etcd_kubeadm_enabled: false

etcd_deployment_type: host
etcd_snapshot_count: 50000
