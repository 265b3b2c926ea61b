# shellcheck shell=sh
# Reads a snapshot from standard input into the scratch directory.
# Arguments: DATA_DIR NEEDED_KIB
need_room "$(readlink -m "$1")" "$2"
cat >"$(beside "$1")restore/snapshot.db"
