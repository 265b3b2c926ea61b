# shellcheck shell=sh
# Prints the version of the etcd binary. With type docker, its path has a script that would start a container.
# Arguments: PROGRAM
[ "$(head -c 2 "$1")" = '#!' ] || ETCD_UNSUPPORTED_ARCH=arm64 "$1" --version
