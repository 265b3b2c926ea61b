# Cross-field, cross-host and transition rules. docs/validation.md describes the format.
rules:
  - id: quota-above-memory-limit
    severity: warning
    variables: [etcd_quota_backend_bytes, etcd_memory_limit, etcd_deployment_type]
    rule: >-
      self.etcd_deployment_type != 'docker' || self.etcd_memory_limit == 0 ||
      self.etcd_quota_backend_bytes <= self.etcd_memory_limit
    message: >-
      etcd_quota_backend_bytes is above etcd_memory_limit, so the container may be killed before the quota is reached; raise
      the limit or lower the quota

  - id: quota-above-advised
    severity: warning
    variables: [etcd_quota_backend_bytes]
    rule: self.etcd_quota_backend_bytes <= 8589934592
    message: etcd_quota_backend_bytes is above 8 GiB, the most that etcd recommends; lower it to 8589934592 or less

  - id: shared-data-dir
    variables: [etcd_events_data_dir, etcd_data_dir]
    rule: >-
      !self.etcd_events_cluster_enabled ||
      !(self.etcd_events_data_dir + '/').startsWith(self.etcd_data_dir + '/') &&
      !(self.etcd_data_dir + '/').startsWith(self.etcd_events_data_dir + '/')
    message: etcd_data_dir and etcd_events_data_dir are the same directory, or one is inside the other; use two separate directories

  - id: duplicate-name
    variables: [etcd_member_name, kube_override_hostname]
    rule: self.members.filter(m, m.name == self.name).size() == 1
    message: two members have the same name; give each member its own
    messageExpression: >-
      self.members.filter(m, m.name == self.name).map(m, m.host).join(' and ') +
      ' have the same member name, ' + self.name + '; give each member its own'

  - id: duplicate-address
    variables: [etcd_peer_url, etcd_additional_peer_urls, etcd_client_url, etcd_additional_client_urls, etcd_access_address, access_ip, ip, ip6]
    rule: self.members.filter(m, m.urls.exists(u, u in self.urls)).size() <= 1
    message: two members have the same address; give each member its own
    messageExpression: >-
      self.members.filter(m, m.urls.exists(u, u in self.urls)).map(m, m.host).join(' and ') +
      ' have the same address; give each member its own'

  - id: mixed-types
    variables: [etcd_deployment_type]
    rule: >-
      self.members.all(m, m.etcd_deployment_type == self.etcd_deployment_type) &&
      self.control_plane.all(c, (c.etcd_deployment_type == 'kubeadm') == (self.etcd_deployment_type == 'kubeadm'))
    message: hosts disagree on etcd_deployment_type; set it once, in group_vars/all/

  - id: mixed-versions
    variables: [etcd_version]
    rule: "!('etcd_version' in self.explicit) || self.members.all(m, m.etcd_version == self.etcd_version)"
    message: hosts disagree on etcd_version; set it once, in group_vars/all/

  - id: image-tag-version
    variables: [etcd_image_tag]
    rule: >-
      self.etcd_deployment_type == 'host' || !isVersion(self.etcd_image_tag.split('@')[0]) ||
      version(self.etcd_image_tag.split('@')[0]) == version(self.etcd_version)
    message: etcd_image_tag and etcd_version name different versions; set both to the same version

  - id: docker-runtime
    variables: [container_manager, etcd_deployment_type]
    rule: "self.etcd_deployment_type != 'docker' || self.container_manager == 'docker' || !('container_manager' in self.explicit)"
    message: >-
      container_manager is not docker, but etcd_deployment_type is; set container_manager: docker on the etcd hosts

  - id: docker-runtime-unset
    severity: warning
    variables: [etcd_deployment_type]
    rule: "self.etcd_deployment_type != 'docker' || 'container_manager' in self.explicit"
    message: >-
      container_manager is not set, and Kubespray refuses etcd_deployment_type docker without it; set container_manager:
      docker on the etcd hosts

  - id: even-members
    severity: warning
    group: etcd
    rule: "self.members.all(m, m.bootstrap) || self.members.filter(m, !m.bootstrap).size() % 2 == 1"
    messageExpression: >-
      'etcd has ' + string(self.members.filter(m, !m.bootstrap).size()) + ' members, which tolerate no more failures than ' +
      string(self.members.filter(m, !m.bootstrap).size() - 1) + ' would; use an odd number'

  - id: corrupting-release
    severity: warning
    etcd: ">=3.5.0 <3.5.6"
    variables: [etcd_version]
    rule: "false"
    messageExpression: "'etcd ' + self.etcd_version + ' can corrupt data when a member crashes; use 3.5.6 or later'"

  - id: corrupting-release-3.4
    severity: warning
    etcd: "<3.4.22"
    variables: [etcd_version]
    rule: "false"
    messageExpression: "'etcd ' + self.etcd_version + ' can corrupt data when a member crashes; use 3.4.22 or later'"

  - id: etcd-too-old
    kubernetes: ">=1.31.0"
    variables: [etcd_version]
    rule: "version(self.etcd_version) >= version('3.5.11') || !('etcd_version' in self.explicit)"
    message: etcd_version is too old for Kubernetes 1.31 and later; use 3.5.11 or later

  - id: etcd-old
    severity: warning
    kubernetes: ">=1.32.0"
    etcd: ">=3.5.11"
    variables: [etcd_version]
    rule: version(self.etcd_version) >= version('3.5.24')
    message: etcd_version is below 3.5.24, which recent kubeadm releases require of an external etcd; use 3.5.24 or later

  - id: etcd-too-new
    severity: warning
    kubernetes: "<1.34.0"
    etcd: ">=3.7.0"
    variables: [etcd_version]
    rule: self.etcd_deployment_type != 'kubeadm'
    message: >-
      `kubeadm upgrade` will fail, because kubeadm before 1.34 passes flags that etcd 3.7 has dropped; use etcd 3.6 until
      Kubernetes is at 1.34

  - id: kubernetes-too-old
    severity: warning
    kubernetes: "<1.26.0"
    variables: [kube_version]
    rule: "false"
    message: >-
      kube_version is below 1.26, so etcdspray can connect an existing control plane to etcd but cannot create one; use 1.26
      or later for a new cluster

  - id: tracing-version
    severity: warning
    etcd: "<3.5.0"
    variables: [etcd_experimental_enable_distributed_tracing]
    rule: "!self.etcd_experimental_enable_distributed_tracing"
    message: etcd_experimental_enable_distributed_tracing has no effect before etcd 3.5; turn it off, or upgrade etcd

  - id: skipped-minor
    variables: [etcd_version]
    rule: minor(self.etcd_version) - minor(oldSelf.etcd_version) in [-1, 0, 1]
    messageExpression: >-
      'etcd cannot go from ' + oldSelf.etcd_version + ' to ' + self.etcd_version + ', because it moves one minor version at a time; ' +
      'apply these versions in order: ' + upgradePath(oldSelf.etcd_version, self.etcd_version).join(', ')

  - id: upgrade-from-3.5
    etcd: ">=3.6.0 <3.7.0"
    variables: [etcd_version]
    rule: minor(oldSelf.etcd_version) != 5 || version(oldSelf.etcd_version) >= version('3.5.32')
    messageExpression: >-
      'etcd ' + oldSelf.etcd_version + ' is running, and an upgrade to 3.6 from below 3.5.32 can bring back removed members; ' +
      'apply these versions in order: ' + upgradePath(oldSelf.etcd_version, self.etcd_version).join(', ')

  - id: upgrade-from-3.6
    etcd: ">=3.7.0"
    variables: [etcd_version]
    rule: minor(oldSelf.etcd_version) != 6 || version(oldSelf.etcd_version) >= version('3.6.11')
    messageExpression: >-
      'etcd ' + oldSelf.etcd_version + ' is running, and an upgrade to 3.7 needs 3.6.11 or later; ' +
      'apply these versions in order: ' + upgradePath(oldSelf.etcd_version, self.etcd_version).join(', ')

  - id: downgrade
    variables: [etcd_version]
    rule: "version(self.etcd_version) >= version(oldSelf.etcd_version) || 'downgrade' in asked"
    messageExpression: >-
      'etcd_version ' + self.etcd_version + ' is below the running ' + oldSelf.etcd_version +
      '; to downgrade, pass --allow-downgrade'

  - id: downgrade-to-3.4
    etcd: "<3.5.0"
    variables: [etcd_version]
    rule: minor(oldSelf.etcd_version) != 5 || oldSelf.cluster_minor == 4 || 'restore' in asked
    message: etcd 3.5 cannot be downgraded to 3.4; run `etcdspray restore` with the snapshot from before the upgrade

  - id: type-change
    variables: [etcd_deployment_type]
    rule: "self.etcd_deployment_type == oldSelf.etcd_deployment_type || 'migrate' in asked"
    messageExpression: >-
      'the cluster runs as ' + oldSelf.etcd_deployment_type + ', and the inventory says ' + self.etcd_deployment_type +
      '; run `etcdspray migrate` to change the type'

  - id: type-and-version-change
    variables: [etcd_version]
    rule: "!('migrate' in asked) || self.etcd_deployment_type == oldSelf.etcd_deployment_type || self.etcd_version == oldSelf.etcd_version"
    messageExpression: >-
      'etcd_deployment_type and etcd_version cannot change in one run; migrate with etcd_version ' + oldSelf.etcd_version +
      ', then change the version'

  - id: data-dir-change
    variables: [etcd_data_dir]
    rule: self.etcd_data_dir == oldSelf.etcd_data_dir
    messageExpression: >-
      'etcd_data_dir is ' + self.etcd_data_dir + ', but the data is in ' + oldSelf.etcd_data_dir +
      '; to move it, run `etcdspray member replace NAME --yes` for one member at a time'

  - id: events-data-dir-change
    variables: [etcd_events_data_dir]
    rule: self.etcd_events_data_dir == oldSelf.etcd_events_data_dir
    messageExpression: >-
      'etcd_events_data_dir is ' + self.etcd_events_data_dir + ', but the data is in ' + oldSelf.etcd_events_data_dir +
      '; to move it, run `etcdspray member replace NAME --yes` for one member at a time'

  - id: shrink
    severity: warning
    group: etcd
    rule: "oldSelf.unlisted.size() == 0 || 'prune' in asked"
    messageExpression: >-
      'the inventory does not list these members, so they stay as they are: ' + oldSelf.unlisted.join(', ') +
      '; to remove them, run `etcdspray apply --prune` or `etcdspray member remove NAME --yes`'
