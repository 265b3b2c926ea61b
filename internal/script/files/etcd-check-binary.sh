# shellcheck shell=sh
# Deletes a downloaded etcd, and fails, unless it has the version that was asked for.
# Arguments: PROGRAM VERSION ARCH
got=$(ETCD_UNSUPPORTED_ARCH=$3 "$1" --version 2>&1 | grep 'etcd Version') || got='a program that does not run here'
if [ "$got" != "etcd Version: $2" ]; then
  rm "$1"
  echo "the archive holds $got; check etcd_download_url" >&2
  exit 1
fi
