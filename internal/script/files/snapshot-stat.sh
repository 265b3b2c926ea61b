# shellcheck shell=sh
# Prints the size, the time and the path of a file, if it is there.
# Arguments: FILE
[ ! -f "$1" ] || stat -L -c '%s %Y %n' "$1"
