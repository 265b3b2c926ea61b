# shellcheck shell=sh
# Enables and starts a unit without waiting: etcd reports ready only with quorum, which may need members that start later.
# Arguments: UNIT
systemctl enable -q --no-reload "$1"
systemctl daemon-reload
systemctl reset-failed "$1" 2>/dev/null || :
systemctl start --no-block "$1"
