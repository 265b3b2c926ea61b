# shellcheck shell=sh
# Runs kubeadm for a limited time, and drops its output, which may hold a token.
# Arguments: SECONDS KUBEADM ARGUMENT...
seconds=$1
shift
timeout "$seconds" "$@" >/dev/null
