# shellcheck shell=sh
# sync_names PATH... makes it outlast a loss of power that they were made, renamed or deleted. Not every file system can.
sync_names() (
  for path; do
    shift
    set -- "$@" "${path%/*}/"
  done
  sync "$@" 2>/dev/null || :
)
