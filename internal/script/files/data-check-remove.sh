# shellcheck shell=sh
# Removes the check that keeps a member from starting without its data.
# Arguments: NAME DROP_IN_DIR FILE...
name=$1 drop_ins=$2
shift 2
systemctl stop "$name.path" "$name.service" 2>/dev/null || :
rm -f "$@"
sync_names "$@"
rmdir "$drop_ins" 2>/dev/null || :
systemctl daemon-reload
