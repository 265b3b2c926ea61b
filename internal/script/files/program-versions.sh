# shellcheck shell=sh
# Prints a line for each program that is installed: its name, its path, a tab, and what it says of its version.
# Arguments: PROGRAM...
for program; do
  if path=$(command -v "$program"); then
    printf '%s %s\t%s\n' "$program" "$path" "$("$program" --version | head -n 1)"
  fi
done
