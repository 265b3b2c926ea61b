etcd_deployment_type: host
etcd_events_cluster_enabled: true

# The load balancer is yours to run.
loadbalancer_apiserver:
  address: 10.77.0.1
  port: 8443
supplementary_addresses_in_ssl_keys: [api.example.com]

# Not installed by etcdspray, but the workers get its etcd client certificates.
kube_network_plugin: cilium
