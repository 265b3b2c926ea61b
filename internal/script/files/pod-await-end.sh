# shellcheck shell=sh
# Waits until the kubelet has ended a static pod whose manifest is gone, and has cleaned up after it. If it meets the
# next manifest before that, it puts the new pod off for 10 to 15 seconds, so the clean-up gets no more than 10.
# Arguments: POD CONTAINER
uid=$(pod_uid "$1" "$2")
[ -n "$uid" ] && systemctl is-active -q kubelet || exit 0

is_running() { [ -n "$(pod_processes "$uid")" ]; }
signal() { for pid in $(pod_processes "$uid"); do kill -s "$1" "$pid" 2>/dev/null || :; done; }
# ends_within SECONDS CONDITION...
ends_within() {
  deadline=$(($(date +%s) + $1))
  shift
  while "$@"; do
    [ "$(date +%s)" -lt "$deadline" ] || return 1
    sleep 0.2
  done
}

# A kubelet that has not reached the API since its start, as after a boot without quorum, ends no pod and so starts no
# successor. Any other has ended it after the grace period of 30 seconds.
if ! ends_within 45 is_running; then
  signal TERM
  ends_within 15 is_running || signal KILL
  systemctl restart kubelet
  exit
fi
ends_within 10 test -d "/var/lib/kubelet/pods/$uid" || :
# Now and then it keeps an exited container. The same manifest would then inherit its back-off of up to five minutes.
for link in $(pod_containers "$1" "$2"); do
  id=${link##*-}
  crictl --timeout 5s rm "${id%.log}" >/dev/null 2>&1 || :
done
# It may delete the directory a step early, before its next look at the containers, which it takes every second.
sleep 1.5
