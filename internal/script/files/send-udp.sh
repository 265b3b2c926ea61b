# shellcheck shell=sh
# Sends a line three times, since one may be lost.
# Arguments: LINE ADDRESS PORT
# shellcheck disable=SC2016 # bash expands these
bash --norc -c 'for _ in 1 2 3; do echo "$0" >"/dev/udp/$1/$2"; done; exit 0' "$@"
