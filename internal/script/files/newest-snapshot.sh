# shellcheck shell=sh
# Prints the name of the newest scheduled snapshot.
# Arguments: DIR

# shellcheck disable=SC2012
[ -d "$1" ] && ls "$1" | tail -n 1
