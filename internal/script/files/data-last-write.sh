# shellcheck shell=sh
# Prints when a member's write-ahead log last changed, in Unix time.
# Arguments: DATA_DIR
[ -d "$1/member/wal" ] && stat -c %Y "$1"/member/wal/*.wal | sort -n | tail -n 1
