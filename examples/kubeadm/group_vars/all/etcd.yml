# Kubespray now ignores this switch, and would run etcd under systemd. etcdspray maps it onto
# etcd_deployment_type: kubeadm and warns of it; `etcdspray deprecations --fix` fixes it.
etcd_kubeadm_enabled: true

etcd_deployment_type: host
etcd_snapshot_count: 50000
