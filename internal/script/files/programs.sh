# shellcheck shell=sh
# Prints those of the programs that are on the PATH.
# Arguments: PROGRAM...
for program; do
  if command -v "$program" >/dev/null; then echo "$program"; fi
done
