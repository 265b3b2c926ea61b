# shellcheck shell=sh
# pod_logs POD CONTAINER prints the names of a static pod's log files, the oldest first.
pod_logs() {
  # The pattern for etcd matches etcd-events too.
  # shellcheck disable=SC2010
  ls -tr "/var/log/pods/kube-system_$1"-*/"$2"/*.log 2>/dev/null | grep -v -F "_$1-events-" || :
}
# pod_containers POD CONTAINER prints the links to those logs. Each has its container's ID, where the logs' own names may come again.
pod_containers() {
  for link in /var/log/containers/"$1"-*_kube-system_"$2"-*.log; do
    case $link in
    */"$1"-events-*) ;;
    *) [ ! -h "$link" ] || echo "$link" ;;
    esac
  done
}
