# shellcheck shell=sh
# Runs a command unless a file is there.
# Arguments: FILE COMMAND...
[ ! -e "$1" ] || exit 0
shift
"$@"
