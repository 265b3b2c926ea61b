# shellcheck shell=sh
# Lets root's kubectl work without flags, unless root has a kubeconfig. A link follows renewals, where a copy would expire.
# Arguments: KUBECONFIG
mkdir -p /root/.kube
[ -e /root/.kube/config ] || ln -sfn "$1" /root/.kube/config
