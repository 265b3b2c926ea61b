# shellcheck shell=sh
# Saves a snapshot on the host. A login reaches etcdctl through standard input, and no disk.
# Arguments: FILE NEEDED_KIB ENDPOINT CA CERT KEY LOGIN
#   LOGIN  none; password, with USER:PASSWORD on standard input; or certificate, with a certificate and its key there
file=$1 needed=$2 endpoint=$3 ca=$4
export ETCDCTL_API=3 ETCDCTL_CERT="$5" ETCDCTL_KEY="$6"

(umask 077 && mkdir -p "${file%/*}")
need_room "${file%/*}" "$needed"

case $7 in
password)
  ETCDCTL_USER=$(cat)
  export ETCDCTL_USER
  ;;
certificate)
  ETCDCTL_KEY=$(mktemp -p /run)
  ETCDCTL_CERT=$ETCDCTL_KEY
  trap 'rm -f "$ETCDCTL_KEY"' EXIT
  cat >"$ETCDCTL_KEY"
  ;;
esac
etcdctl --endpoints "$endpoint" --cacert "$ca" snapshot save "$file" >/dev/null
