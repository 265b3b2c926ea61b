# shellcheck shell=sh
# Prints the size, the time and the path of each scheduled snapshot, and of each from before an upgrade, Kubespray's too.
# Arguments: BACKUP_PREFIX
for file in "$1"/etcdspray/etcd*/snapshot-*.db "$1"/etcd-*/snapshot.db; do
  [ ! -f "$file" ] || stat -L -c '%s %Y %n' "$file" || :
done
