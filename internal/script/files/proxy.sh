# shellcheck shell=sh
# Gives what follows the inventory's proxy.
# Arguments: HTTP_PROXY HTTPS_PROXY NO_PROXY
if [ -n "$1$2" ]; then
  export HTTP_PROXY="$1" HTTPS_PROXY="$2" NO_PROXY="$3"
fi
