# shellcheck shell=sh
# Flushes what another program has written: files, and directories with all that is in them.
# Arguments: PATH...
for path; do
  if [ -e "$path" ]; then find -H "$path" \( -type f -o -type d \) -exec sync {} +; fi
done
