# shellcheck shell=sh
# Renames a static pod's manifest, wherever it is, so that the kubelet stops the pod.
# Arguments: STOPPED MANIFEST...
stopped=$1
shift
for manifest; do
  if [ -e "$manifest" ]; then mv "$manifest" "$stopped"; fi
done
sync_names "$stopped"
