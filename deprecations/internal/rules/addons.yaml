title: Add-ons
rules:
  - id: metallb-auto-assign-typo
    kind: removal
    names: matallb_auto_assign
    new: metallb_config
    removed: v2.20
    today: refused
    with: {metallb_enabled: "true"}
    advice: Set auto_assign on each pool under address_pools.

  - id: metallb-pools
    kind: removal
    names: metallb_{ip_range,additional_address_pools}
    new: metallb_config
    removed: v2.22
    with: {metallb_enabled: "true"}
    advice: List the ranges under address_pools.

  - id: metallb-settings
    kind: removal
    names: metallb_{auto_assign,avoid_buggy_ips,pool_name,peers}
    new: metallb_config
    removed: v2.23
    with: {metallb_enabled: "true"}
    advice: Pools go under address_pools, and peers under layer3.

  - id: metallb-limits
    kind: removal
    names: metallb_limits_{cpu,mem}
    removed: v2.17
    with: {metallb_enabled: "true"}
    advice: MetalLB runs without limits.

  - id: metrics-server-resizer
    kind: removal
    names: >-
      metrics_server_{resizer,cpu,memory,memory_per_node,min_cluster_size}
      addon_resizer_{image_repo,image_tag,version} addon_resizer_{limits,requests}_{cpu,memory}
    removed: v2.19
    with: {metrics_server_enabled: "true"}
    harmless: {metrics_server_resizer: "false"}
    advice: The resizer is gone. Set metrics_server_limits_* and metrics_server_requests_*.

  - id: ambassador
    kind: removal
    names: >-
      ingress_ambassador_{enabled,extra_args,host_network,image_repo,image_tag,insecure_port,multi_namespaces}
      ingress_ambassador_{namespace,replicas,secure_port,update_window,version}
    removed: v2.18
    with: {ingress_ambassador_enabled: "true"}
    harmless: {ingress_ambassador_enabled: "false"}
    advice: Ambassador is no longer installed or upgraded. Manage it yourself, or move to another ingress.

  - id: ingress-nginx
    kind: removal
    names: >-
      ingress_nginx_{enabled,class,default,extra_args,host_network,namespace,nodeselector,tolerations,version,without_class}
      ingress_nginx_configmap{,_tcp_services,_udp_services} ingress_nginx_{insecure,secure,metrics}_port
      ingress_nginx_{controller,kube_webhook_certgen,opentelemetry}_image_{repo,tag}
      ingress_nginx_kube_webhook_certgen_imae_{repo,tag} ingress_nginx_webhook_{enabled,job_ttl}
      ingress_nginx_service_{annotations,nodeport_http,nodeport_https,type}
      ingress_nginx_{opentelemetry_enabled,probe_initial_delay_seconds,publish_service,termination_grace_period_seconds}
      ingress_publish_status_address
    removed: v2.31
    with: {ingress_nginx_enabled: "true"}
    harmless: {ingress_nginx_enabled: "false", ingress_publish_status_address: ""}
    advice: ingress-nginx is no longer installed or upgraded. Manage it yourself, or move to another ingress.

  - id: dashboard
    kind: removal
    names: >-
      dashboard_{enabled,certs_secret_name,master_toleration,namespace,replicas,skip_login,token_ttl,use_custom_certs}
      dashboard_{cpu,memory}_{limit,requests} dashboard_{image,metrics_scraper}_{repo,tag} dashboard_tls_{cert,key}_file
    removed: v2.31
    with: {dashboard_enabled: "true"}
    harmless: {dashboard_enabled: "false"}
    advice: The dashboard is no longer installed or upgraded. Manage it yourself, or remove it from the cluster.

  - id: krew
    kind: removal
    names: krew_{enabled,root_dir,version,download_url,default_index_uri,no_upgrade_check} krew_archive_checksum{,s}
    removed: v2.28
    with: {krew_enabled: "true"}
    harmless: {krew_enabled: "false", krew_root_dir: /usr/local/krew}
    advice: Install krew yourself where you need it.

  - id: cephfs-provisioner
    kind: removal
    names: >-
      cephfs_provisioner_{enabled,admin_id,claim_root,cluster,deterministic_names,image_repo,image_tag,monitors}
      cephfs_provisioner_{namespace,reclaim_policy,secret,storage_class,version}
    removed: v2.28
    with: {cephfs_provisioner_enabled: "true"}
    harmless: {cephfs_provisioner_enabled: "false"}
    advice: The provisioner is no longer installed. Use the Ceph CSI driver.

  - id: rbd-provisioner
    kind: removal
    names: >-
      rbd_provisioner_{enabled,admin_id,fs_type,image_features,image_format,image_repo,image_tag,monitors,namespace}
      rbd_provisioner_{pool,reclaim_policy,replicas,secret,secret_name,storage_class,version}
      rbd_provisioner_user_{id,secret,secret_name,secret_namespace}
    removed: v2.28
    with: {rbd_provisioner_enabled: "true"}
    harmless: {rbd_provisioner_enabled: "false"}
    advice: The provisioner is no longer installed. Use the Ceph CSI driver.

  - id: netchecker
    kind: removal
    names: >-
      netcheck_{namespace,version,etcd_image_tag} netcheck_{agent,server}_image_{repo,tag}
      netchecker_{agent,etcd,server}_{cpu,memory}_{limit,requests} netchecker_{agent,etcd,server}_log_level
      netchecker_{agent,server}_{user,group} netchecker_port agent_report_interval
    removed: v2.31
    with: {deploy_netchecker: "true"}
    advice: netchecker is no longer installed. Its etcd was never the cluster's.

  - id: registry-proxy
    kind: removal
    names: registry_proxy_image_{repo,tag}
    removed: v2.18
    with: {registry_enabled: "true"}
    advice: The registry add-on has no proxy on each node any more.

  - id: azure-csi-registrar
    kind: removal
    names: azure_csi_cluster_registrar_image_tag
    removed: v2.19
    minor: true
    advice: The image is no longer used.
