# shellcheck shell=sh
# Takes a static pod's manifest away, and puts the next in its place as this shell ends, even if the run is gone by then.
# A kubelet that someone has stopped stays so, unless the pod was stopped too.
# Arguments: MANIFEST NEXT
manifest=$1 next=$2
[ -e "$manifest" ] || systemctl start kubelet
trap 'mv "$next" "$manifest" && sync_names "$manifest"' EXIT
trap 'exit 1' HUP INT PIPE TERM
rm -f "$manifest"
