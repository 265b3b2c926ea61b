# shellcheck shell=sh
# Has the kubelet run the manifest that was written since the pod was stopped, or else the old one.
# With if-stopped, a pod that was not stopped is left as it is, and so is a kubelet that someone has stopped.
# Arguments: MANIFEST STOPPED [if-stopped]
[ $# = 2 ] || [ -e "$2" ] || exit 0
if [ -e "$1" ]; then rm -f "$2"; else mv "$2" "$1"; fi
sync_names "$1"
systemctl is-active -q kubelet || systemctl start kubelet
