# shellcheck shell=sh
# Drops what the login brings along, and puts BIN, which may be empty, first on the PATH.
# etcdctl refuses a flag that a variable sets too, and kubeadm copies proxy variables into the manifests.
# Arguments: BIN
for name in $(env); do
  name=${name%%=*}
  case $name in
  PATH | HOME | LC_ALL | OPTIND | '' | [0-9]* | *[!A-Za-z0-9_]*) ;;
  *) unset "$name" ;;
  esac
done
PATH=${1:+$1:}$PATH
