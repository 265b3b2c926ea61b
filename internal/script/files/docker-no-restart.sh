# shellcheck shell=sh
# Keeps Docker from restarting a container, if there is one of that name.
# Arguments: DOCKER CONTAINER
if "$1" container inspect "$2" >/dev/null 2>&1; then
  "$1" update --restart=no "$2" >/dev/null
fi
