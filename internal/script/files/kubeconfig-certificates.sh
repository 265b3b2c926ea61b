# shellcheck shell=sh
# Prints the client certificate of each kubeconfig, and nothing of its key.
# Arguments: DIR NAME...
cd "$1" || exit
shift
grep -H client-certificate-data: "$@"
