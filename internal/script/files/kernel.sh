# shellcheck shell=sh
# Loads the modules and sets the sysctls of a node. A module may be built in or absent: kubeadm checks the result.
# Arguments: SYSCTL_FILE
modprobe -q -a overlay br_netfilter || :
sysctl -q -e -p "$1"
