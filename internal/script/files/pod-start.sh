# shellcheck shell=sh
# Has the kubelet run the manifest that was written since the pod was stopped, or else the old one.
# Arguments: MANIFEST STOPPED
if [ -e "$1" ]; then rm -f "$2"; else mv "$2" "$1"; fi
sync_names "$1"
systemctl is-active -q kubelet || systemctl start kubelet
