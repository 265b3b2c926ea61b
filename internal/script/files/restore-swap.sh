# shellcheck shell=sh
# Moves the restored data into the data directory, which has none.
# Arguments: DATA_DIR
work=$(beside "$1")restore
mv "$work/data/member" "$1/"
rm -r "$work"
sync_names "$1/member"
