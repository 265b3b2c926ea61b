# shellcheck shell=sh
# Moves a member's data into a new directory on the same disk.
# Arguments: DATA_DIR STAMP
if [ -e "$1/member" ]; then
  aside=$(mktemp -d "$(beside "$1")aside-$2.XXX")
  mv "$1/member" "$aside"
  sync_names "$1/member" "$aside/member" "$aside"
fi
