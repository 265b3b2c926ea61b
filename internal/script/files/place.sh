# shellcheck shell=sh
# Prints the KiB that are free where a directory is or would be, and the options of that mount.
# Arguments: DIR
dir=$1
while [ ! -e "$dir" ]; do dir=$(dirname "$dir"); done
df -Pk "$dir" | {
  read -r _
  read -r _ _ _ free _
  echo "$free $(findmnt -n -o OPTIONS -T "$dir" | tail -n 1)"
}
