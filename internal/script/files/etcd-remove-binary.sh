# shellcheck shell=sh
# Deletes the binary once no unit is left that runs it.
# Arguments: PROGRAM UNIT_FILE...
program=$1
shift
for unit; do
  [ ! -e "$unit" ] || exit 0
done
rm -f "$program"
