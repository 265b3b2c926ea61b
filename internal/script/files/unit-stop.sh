# shellcheck shell=sh
# Stops a unit, if its file is there.
# Arguments: UNIT FILE
systemctl stop "$1" 2>/dev/null || [ ! -e "$2" ]
