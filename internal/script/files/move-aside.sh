# shellcheck shell=sh
# Renames paths, so that nothing is ever deleted.
# Arguments: STAMP PATH...
stamp=$1
shift
for path; do
  if [ -e "$path" ] || [ -L "$path" ]; then mv -T "$path" "$path.aside-$stamp"; fi
done
sync_names "$@"
