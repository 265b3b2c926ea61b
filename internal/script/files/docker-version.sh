# shellcheck shell=sh
# Prints the version of Docker's daemon, if the type docker is wanted or in use.
# Arguments: WANTED_TYPE UNIT_FILE DOCKER
[ "$1" = docker ] || grep -q docker.service "$2" || exit
timeout 10 "$3" version -f '{{.Server.Version}}'
