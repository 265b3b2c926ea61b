# shellcheck shell=sh
# Makes what follows stop at its first failure, and keeps the next run waiting until it has ended. See lock.sh.
set -e
exec 8>>/run/etcdspray.busy
flock -s 8
