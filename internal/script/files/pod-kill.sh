# shellcheck shell=sh
# Ends a static pod's process if no kubelet runs that would.
# Arguments: PID
systemctl is-active -q kubelet || kill "$1" || :
