# shellcheck shell=sh
# Prints the names of a static pod's log files, the oldest first, or the end of its log. With no log, it prints the kubelet's.
# Arguments: files|tail POD CONTAINER

# The pattern for etcd matches etcd-events too.
# shellcheck disable=SC2010
logs=$(ls -tr "/var/log/pods/kube-system_$2"-*/"$3"/*.log 2>/dev/null | grep -v -F "_$2-events-") || :
if [ "$1" = files ]; then
  echo "$logs"
elif [ -n "$logs" ]; then
  # shellcheck disable=SC2046
  tail -q -n 400 $(echo "$logs" | tail -n 2) | cut -d ' ' -f 4-
else
  journalctl -u kubelet -n 100 -o cat --no-pager
fi
