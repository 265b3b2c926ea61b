etcd_deployment_type: host
etcd_events_cluster_enabled: true

# The load balancer is yours to run.
loadbalancer_apiserver:
  address: 10.77.0.1
  port: 8443
supplementary_addresses_in_ssl_keys: [api.example.com]

# apply ends with the command that installs it. The workers get etcd client certificates for it.
kube_network_plugin: cilium
