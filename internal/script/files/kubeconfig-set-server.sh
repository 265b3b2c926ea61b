# shellcheck shell=sh
# Changes the server in each kubeconfig that is there.
# Arguments: URL FILE...
url=$1
shift
for file; do
  if [ -e "$file" ]; then
    sed -i "s|^\( *server: \).*|\1$url|" "$file"
    sync "$file"
  fi
done
