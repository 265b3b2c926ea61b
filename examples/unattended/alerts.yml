# Alerts on the metrics of `etcdspray status --format prometheus`, run every two minutes.
groups:
  - name: etcdspray
    rules:
      - alert: EtcdQuorumLost
        expr: etcdspray_quorum_margin < 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.etcd }} has no quorum, or its hosts cannot be reached."
      - alert: EtcdAtQuorumLimit
        expr: etcdspray_quorum_margin == 0 and etcdspray_voters > 2
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.etcd }} loses quorum if one more member fails."
      - alert: EtcdMemberDown
        expr: etcdspray_member_healthy == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The member of {{ $labels.etcd }} on {{ $labels.host }} is down."
      - alert: EtcdAlarm
        expr: etcdspray_alarm == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.etcd }} has the alarm {{ $labels.alarm }}."
      - alert: EtcdQuotaNearlyFull
        expr: etcdspray_db_size_bytes / etcdspray_db_quota_bytes > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The database of {{ $labels.etcd }} on {{ $labels.host }} is at over 80% of its quota."
      - alert: EtcdBackupOld
        expr: etcdspray_backup_age_seconds > 26 * 3600
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.place }} has no backup of {{ $labels.etcd }} from the last 26 hours."
      - alert: ClusterCertificateExpiresSoon
        expr: etcdspray_certificate_expiry_timestamp_seconds - time() < 21 * 86400
        labels: {severity: warning}
        annotations:
          summary: "A certificate expires within three weeks. `etcdspray certs` lists them."
      - alert: ClusterDrift
        expr: etcdspray_drift_changes > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The cluster is not as its inventory says. `etcdspray plan` shows how."
      - alert: ClusterUnhealthy
        expr: etcdspray_healthy == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "`etcdspray status` has a problem to report."
      - alert: EtcdsprayStatusFails
        expr: etcdspray_status_failed == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "`etcdspray status` fails with {{ $labels.code }}, so nothing is known of the cluster."
      - alert: EtcdsprayStatusMissing
        expr: time() - etcdspray_status_timestamp_seconds > 600 or absent(etcdspray_status_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "`etcdspray status` has not run lately, so the other alerts are blind."
