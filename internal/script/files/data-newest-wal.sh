# shellcheck shell=sh
# Prints the name of the newest file of a member's write-ahead log, and then its content, compressed, in base64.
# Arguments: DATA_DIR
for file in "$1"/member/wal/*.wal; do :; done
[ -e "$file" ] || exit 0
command -v gzip base64 >/dev/null && echo "$file" && gzip -1 <"$file" | base64
