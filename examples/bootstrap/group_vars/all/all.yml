etcd_deployment_type: host
