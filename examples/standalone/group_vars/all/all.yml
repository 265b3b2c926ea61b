etcd_backup_schedule: "0 3 * * *"
etcd_backup_retention_count: 7
