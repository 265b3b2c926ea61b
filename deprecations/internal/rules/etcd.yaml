title: etcd
rules:
  - id: etcd-kubeadm-enabled
    kind: custom
    names: etcd_kubeadm_enabled
    new: "etcd_deployment_type: kubeadm"
    deprecated: v2.19
    removed: v2.28
    refused_in: v2.28
    advice: Set etcd_deployment_type once, for the group all, and remove etcd_kubeadm_enabled.

  - id: etcd-type-conflict
    kind: custom
    old: etcd_kubeadm_enabled set to true, and another type given with -e
    new: "etcd_deployment_type: kubeadm"
    advice: Leave out the -e, or remove etcd_kubeadm_enabled.

  - id: split-scope
    kind: custom
    old: a definition that makes the type kubeadm for some hosts only
    new: etcd_deployment_type in group_vars/all/
    advice: Move the line to group_vars/all/ and remove the other definitions. Every host must know whether kubeadm runs etcd.

  - id: etcd-type-scope
    kind: custom
    old: etcd_deployment_type set for the group etcd
    new: etcd_deployment_type in group_vars/all/
    deprecated: v2.19
    advice: Keep one definition of the type, in group_vars/all/, where it applies to every host.

  - id: etcd-runtime-scope
    kind: custom
    old: type docker, with container_manager set to docker for other hosts only
    new: container_manager in group_vars/all/
    deprecated: v2.18
    advice: Set container_manager for the etcd hosts too. Its default is containerd, which does not work with the type docker.

  - id: etcd-flag-dropped
    kind: custom
    old: a flag in etcd_extra_vars that the etcd version in use no longer has
    advice: etcd refuses to start with an unknown flag, and ignores an unknown environment variable.

  - id: etcd-log-package-levels
    kind: removal
    names: etcd_log_package_levels
    new: etcd_log_level
    removed: v2.21
    advice: Give one level for all of etcd, not pairs of package and level.

  - id: etcd-cert-dir-mode
    kind: removal
    names: etcd_cert_dir_mode
    removed: v2.30
    harmless: {etcd_cert_dir_mode: "0700"}
    advice: The certificate folder always has mode 0700.

  - id: etcd-access-address
    kind: removal
    names: etcd_access_address
    new: access_ip
    deprecated: v2.28
    readable: true
    minor: true
    advice: It sets the host's own URLs, but no longer its entry in the lists of members and endpoints.

  - id: cert-management-vault
    kind: value
    names: cert_management
    values: [vault]
    new: "cert_management: script"
    removed: v2.16
    today: refused
    advice: If you bring your own certificates, use none instead.

  - id: etcd-type-default
    kind: default
    names: etcd_deployment_type
    old: docker
    new: host
    removed: v2.18
    advice: Set docker if the running cluster was built with the old default.

  - id: etcd-snapshot-count-default
    kind: default
    names: etcd_snapshot_count
    old: "10000"
    new: "100000"
    removed: v2.28
    advice: Set the old value if memory is tight. With the new one, etcd keeps more log entries in memory.

  - id: etcd-v2-api-default
    kind: default
    names: etcd_extra_vars
    old: the v2 API on
    new: the v2 API off
    removed: v2.31
    advice: Move clients to the v3 API. Up to etcd 3.5, ETCD_ENABLE_V2 in etcd_extra_vars turns it back on.
