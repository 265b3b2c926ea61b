# shellcheck shell=sh
# Puts the database of a stopped member into the scratch directory, without touching its data. A copy runs alone for a moment,
# so that what is only in its log is replayed too. It listens on sockets in its own directory, which no client can reach.
# Arguments: DATA_DIR SOURCE_DIR ETCD ARCH NAME QUOTA
cd "$(beside "$1")restore" || exit
mkdir -m 700 copy
cp -RL "$2/member" copy/
ETCD_UNSUPPORTED_ARCH=$4 timeout 3600 "$3" --force-new-cluster --name "$5" --data-dir copy --quota-backend-bytes "$6" \
  --listen-client-urls unix://client:0 --advertise-client-urls unix://client:0 --listen-peer-urls unix://peer:0 >log 2>&1 &
copy=$!
until grep -qs 'ready to serve client requests' log; do
  if ! kill -0 $copy 2>/dev/null; then
    tail -n 3 log >&2
    exit 1
  fi
  sleep 0.1
done
kill $copy
wait $copy || :
mv copy/member/snap/db snapshot.db
rm -r copy
