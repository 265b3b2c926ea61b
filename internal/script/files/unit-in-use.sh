# shellcheck shell=sh
# Prints the name of a service that runs, or will after a boot. It asks systemd only if the host has the program of that name.
# Arguments: NAME
if command -v "$1" >/dev/null && { systemctl is-active -q "$1" || systemctl is-enabled -q "$1"; }; then echo "$1"; fi
