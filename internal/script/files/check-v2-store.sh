# shellcheck shell=sh
# Fails if a stopped member has data from the v2 API.
# Arguments: DATA_DIR
timeout 1800 etcdutl check v2store --data-dir "$1" >&2
