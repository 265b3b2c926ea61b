# shellcheck shell=sh
# Stops a timer, and deletes its files.
# Arguments: TIMER FILE...
systemctl disable -q --now "$1" || :
shift
rm -f "$@"
sync_names "$@"
systemctl daemon-reload
