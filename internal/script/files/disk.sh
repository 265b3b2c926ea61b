# shellcheck shell=sh
# Defines the functions that the scripts for etcd's data share.

# beside DIR prints the start of a name on the disk of DIR: next to it, or inside it if it is a mount point.
beside() {
  real=$(readlink -m "$1")
  if mountpoint -q "$real"; then echo "$real/"; else echo "$real."; fi
}

# need_room DIR KIB stops before a write that could fill the disk under a running etcd.
need_room() {
  free=$(df -Pk "$1" | {
    read -r _
    read -r _ _ _ available _
    echo "$available"
  })
  if ! [ "$free" -ge "$2" ]; then
    echo "the disk of $1 has $free KiB free, and $2 KiB are needed" >&2
    exit 1
  fi
}
