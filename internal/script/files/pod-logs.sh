# shellcheck shell=sh
# pod_logs POD CONTAINER prints the names of a static pod's log files, the oldest first.
pod_logs() {
  # The pattern for etcd matches etcd-events too.
  # shellcheck disable=SC2010
  ls -tr "/var/log/pods/kube-system_$1"-*/"$2"/*.log 2>/dev/null | grep -v -F "_$1-events-" || :
}
