# shellcheck shell=sh
# Fails unless there is room for a copy of a member's data and for the database that is restored from it.
# Arguments: DATA_DIR SOURCE_DIR WAL_KIB
size=$(du -skL "$2/member" | cut -f 1)
need_room "$(readlink -m "$1")" $((2 * size + $3))
