# shellcheck shell=sh
# Removes the container that a wrapper script starts.
# Arguments: DOCKER WRAPPER
name=$(sed -n 's/^ *--name=\([^ ]*\).*/\1/p' "$2" 2>/dev/null) || :
[ -z "$name" ] || "$1" rm -f "$name" >/dev/null 2>&1 || :
