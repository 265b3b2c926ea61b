# shellcheck shell=sh
# Turns the snapshot in the scratch directory into a member's data. The tool checks the snapshot's hash once more.
# Arguments: DATA_DIR OWNER MODE TOOL FLAG...
#   OWNER and MODE may be empty
work=$(beside "$1")restore owner=$2 mode=$3 tool=$4
shift 4
if ! ETCDCTL_API=3 "$tool" snapshot restore "$@" --data-dir "$work/data" "$work/snapshot.db" >"$work/log" 2>&1; then
  tail -n 3 "$work/log" >&2
  exit 1
fi
rm "$work/snapshot.db"
[ -z "$owner" ] || chown -R "$owner" "$work/data/member"
[ -z "$mode" ] || chmod "$mode" "$work/data/member"
