# shellcheck shell=sh
# Usage: proxy.sh COMMAND
#
# Runs a ProxyCommand on this machine. It keeps the terminal, where it may prompt,
# but ignores Ctrl-C, so that an interrupted run can still clean up on the hosts.

trap '' INT
eval "shift; exec $1"
