# shellcheck shell=sh
# Starts a unit without waiting: etcd reports ready only with quorum, which may need members that start later.
# Arguments: UNIT
systemctl daemon-reload
systemctl reset-failed "$1" 2>/dev/null || :
systemctl start --no-block "$1"
