# shellcheck shell=sh
# Installs packages. One of apt's sources that fails to update does not keep the others from being used.
# Arguments: apt-get|dnf PACKAGE...
manager=$1
shift
if [ -n "${HTTP_PROXY-}${HTTPS_PROXY-}" ]; then
  # shellcheck disable=SC2153 # proxy.sh has set them
  export http_proxy="$HTTP_PROXY" https_proxy="$HTTPS_PROXY" no_proxy="$NO_PROXY"
fi
if [ "$manager" = dnf ]; then
  dnf -q -y install "$@"
else
  apt-get -qq -o Acquire::Retries=0 -o Acquire::http::Timeout=20 update || :
  DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@"
fi </dev/null >/dev/null
