# shellcheck shell=sh
# Restores a snapshot in a scratch directory, and runs a lone etcd on it, which listens only on sockets in that directory.
# Standard input has the PROGRAMs, and then the snapshot. The directory is deleted however this ends.
# Arguments: DIR NEEDED_KIB BIN TOOL ARCH QUOTA REVISION [PROGRAM BYTES]...
#   REVISION  at which to count the keys, or 0 not to
set -e
dir=$1 needed=$2 bin=$3 tool=$4 arch=$5 quota=$6 revision=$7
shift 7
mkdir -p "$dir"
exec 7<"$dir"
flock -n 7 || {
  echo "another drill is using $dir" >&2
  exit 1
}
work=$dir/etcdspray-drill
# Only a loss of power leaves one behind.
rm -rf "$work"
need_room "$dir" "$needed"

lone=
trap '[ -z "$lone" ] || kill -9 "$lone" 2>/dev/null || :; wait; cd /; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM PIPE
umask 077
mkdir "$work"
cd "$work"

# The live member comes first, for the processor, the disk and the memory.
renice 19 -p $$ >/dev/null
ionice -c 3 -p $$ 2>/dev/null || :
echo 1000 >/proc/$$/oom_score_adj

while [ $# -gt 0 ]; do
  timeout --foreground 1h dd of="$1" bs=1M count="$2" iflag=count_bytes,fullblock status=none
  chmod +x "$1"
  [ -x "$1" ] || {
    echo "programs cannot run in $dir; name another with --scratch-dir" >&2
    exit 1
  }
  shift 2
done
PATH=$work:$bin:$PATH
export ETCDCTL_API=3
timeout --foreground 1h dd of=snapshot.db bs=4M iflag=fullblock oflag=dsync status=none

fail() {
  tail -n 3 log >&2
  exit 1
}

echo stage restore
"$tool" snapshot restore snapshot.db --name drill --data-dir data \
  --initial-cluster drill=unix://peer:0 --initial-advertise-peer-urls unix://peer:0 >log 2>&1 || fail
rm snapshot.db

echo stage start
# Under another name, nothing that looks for the member's process finds this one.
ln -s "$(command -v etcd)" drill
ETCD_UNSUPPORTED_ARCH=$arch ./drill --name drill --data-dir data --quota-backend-bytes "$quota" \
  --listen-client-urls unix://client:0 --advertise-client-urls unix://client:0 --listen-peer-urls unix://peer:0 >log 2>&1 &
lone=$!
tries=18000
until grep -qs 'ready to serve client requests' log; do
  kill -0 $lone 2>/dev/null || fail
  [ $((tries -= 1)) -gt 0 ] || fail
  sleep 0.1
done

echo stage count
[ "$revision" = 0 ] ||
  etcdctl --endpoints unix://client:0 --command-timeout 5m get '' --from-key --keys-only --limit 1 --rev "$revision" -w fields
