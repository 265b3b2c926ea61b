# shellcheck shell=sh
# Makes the certificate directory, and links kubeadm's usual one to it.
# Arguments: DIR LINK
mkdir -p "$1"
[ -e "$2" ] || ln -sfn "$1" "$2"
