# shellcheck shell=sh
# Prints the links to a static pod's logs. Each has its container's ID, where the logs' own names may come again.
# Arguments: POD CONTAINER
for link in /var/log/containers/"$1"-*_kube-system_"$2"-*.log; do
  # The pattern for etcd matches etcd-events too.
  case $link in
  */"$1"-events-*) ;;
  *) [ ! -h "$link" ] || echo "$link" ;;
  esac
done
