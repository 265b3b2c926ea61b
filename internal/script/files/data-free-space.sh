# shellcheck shell=sh
# Prints the KiB that are free for a member's data. Its write-ahead log may have a disk of its own.
# Arguments: DATA_DIR
wal=$1/member/wal
[ -d "$wal" ] || exit 0
disks=$(df -Pk "$1" "$wal") || exit
echo "$disks" | {
  read -r _
  while read -r _ _ _ free _; do echo "$free"; done
} | sort -n | head -n 1
