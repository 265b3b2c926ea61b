# shellcheck shell=sh
# Loads the modules and sets the sysctls of a node. A module may be built in or absent: kubeadm checks the result.
# A setting that has its value is left alone, since a host in a container may not write all of them.
# Arguments: SYSCTL_FILE
modprobe -q -a overlay br_netfilter || :
grep -v '^#' "$1" | while read -r name _ value; do
  case $name in
  net.bridge.*) sysctl -q -e -w "$name=$value" ;;
  *) [ "$(sysctl -n "$name")" = "$value" ] || sysctl -q -w "$name=$value" ;;
  esac
done
