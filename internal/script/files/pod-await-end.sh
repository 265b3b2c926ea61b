# shellcheck shell=sh
# Waits until the kubelet has cleaned up after a static pod whose manifest is gone. If it meets the next manifest
# before that, it puts the new pod off for 10 to 15 seconds, so there is no use in waiting longer than 10.
# Arguments: POD CONTAINER
uid=$(pod_logs "$1" "$2" | sed -n '$s|.*_\([0-9a-f]*\)/.*|\1|p')
[ -n "$uid" ] && systemctl is-active -q kubelet || exit 0
tries=50
while [ -d "/var/lib/kubelet/pods/$uid" ] && [ $((tries -= 1)) -ge 0 ]; do sleep 0.2; done
# It may delete the directory a step early, before its next look at the containers, which it takes every second.
sleep 1.5
