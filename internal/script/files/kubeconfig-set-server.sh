# shellcheck shell=sh
# Changes the server in each kubeconfig that is there, and in root's own if that is a copy of one of them.
# Arguments: URL FILE...
url=$1
shift
for file; do
  [ -e "$file" ] || continue
  copy=/root/.kube/config
  if [ -L "$copy" ] || [ "$(cksum <"$file")" != "$(cksum 2>/dev/null <"$copy")" ]; then copy=; fi
  sed -i "s|^\( *server: \).*|\1$url|" ${copy:+"$copy"} "$file"
  sync "$file" ${copy:+"$copy"}
  sync_names "$file"
done
