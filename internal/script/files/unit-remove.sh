# shellcheck shell=sh
# Deletes the files of a stopped unit.
# Arguments: UNIT FILE...
unit=$1
shift
rm -f "$@"
sync_names "$@"
systemctl daemon-reload
systemctl reset-failed "$unit" 2>/dev/null || :
