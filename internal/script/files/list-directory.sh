# shellcheck shell=sh
# Prints the names in a directory, if it is there.
# Arguments: DIR
[ ! -d "$1" ] || ls "$1/"
