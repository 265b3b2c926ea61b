# shellcheck shell=sh
# Prints the end of a static pod's log. With no log, it prints the kubelet's.
# Arguments: POD CONTAINER
logs=$(pod_logs "$1" "$2")
if [ -n "$logs" ]; then
  # shellcheck disable=SC2046
  tail -q -n 400 $(echo "$logs" | tail -n 2) | cut -d ' ' -f 4-
else
  journalctl -u kubelet -n 100 -o cat --no-pager
fi
