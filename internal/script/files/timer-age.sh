# shellcheck shell=sh
# Prints when a timer was enabled, in Unix time.
# Arguments: LINK
[ -e "$1" ] && stat -c %Y "$1"
