# shellcheck shell=sh
# Prints the server of each kubeconfig that is there, and nothing of its keys.
# Arguments: FILE...
for file; do
  if [ -e "$file" ]; then grep -H '^ *server: ' "$file"; fi
done
