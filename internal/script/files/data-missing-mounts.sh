# shellcheck shell=sh
# Prints the mount points in /etc/fstab that should hold a member's data, and are not mounted.
# Arguments: DATA_DIR
wal=$(readlink -m "$1/member/wal")
while read -r device mount _ options _; do
  case $device,$options in '#'* | *noauto*) continue ;; esac
  case $mount in /?*) ;; *) continue ;; esac
  case $wal/ in "${mount%/}"/*) mountpoint -q "$mount" || echo "$mount" ;; esac
done </etc/fstab
