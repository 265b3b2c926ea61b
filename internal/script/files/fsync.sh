# shellcheck shell=sh
# Appends to a file as etcd does to its log, for at most three seconds, and prints dd's report of each write.
# The file has no name, so nothing is left however this ends.
# Arguments: DIR
dir=$1
while [ ! -e "$dir" ]; do dir=$(dirname "$dir"); done
file=$(mktemp "$dir/.etcdspray-fsync.XXXXXX") || exit
exec 3>>"$file"
rm -f "$file"
# shellcheck disable=SC2016 # the inner shell expands these
timeout 3 sh -c 'for _ in $(seq 200); do dd if=/dev/zero bs=2300 count=1 conv=fdatasync 2>&1 >&3; done' | grep copied
