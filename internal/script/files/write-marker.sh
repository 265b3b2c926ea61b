# shellcheck shell=sh
# Writes a marker file, which is empty unless there is a text.
# Arguments: FILE [TEXT]
mkdir -p "${1%/*}"
if [ $# -gt 1 ]; then echo "$2"; fi >"$1"
sync "$1" "${1%/*}"
