# shellcheck shell=sh
# Adds a system user, unless the host has it.
# Arguments: USER
id "$1" >/dev/null 2>&1 || useradd --system --no-create-home --shell /sbin/nologin "$1"
