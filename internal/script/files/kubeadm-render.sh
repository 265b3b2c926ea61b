# shellcheck shell=sh
# Has kubeadm make the control plane's manifests from DIR/config.yaml, and leaves them in DIR/manifests. It changes nothing else.
# Arguments: KUBEADM DIR
mkdir -p "$2/patches" "$2/dry-run" "$2/manifests"
KUBEADM_INIT_DRYRUN_DIR=$2/dry-run timeout 120 "$1" init phase control-plane all --config "$2/config.yaml" --dry-run >/dev/null
find "$2/dry-run" -name 'kube-*.yaml' -exec mv {} "$2/manifests" \;
