# shellcheck shell=sh
# Sets $work to an empty directory on the disk of DATA_DIR, which is gone again if what follows fails.
# Arguments: DATA_DIR
work=$(beside "$1")restore
rm -rf "$work"
mkdir -m 700 "$work"
trap '[ $? = 0 ] || rm -rf "$work"' EXIT
