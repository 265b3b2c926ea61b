# shellcheck shell=sh
# Usage: terminate.sh PID
#
# Sends SIGTERM to a process and all its descendants.

terminate() {
	# The children are listed first, because they get a new parent when this one ends.
	# shellcheck disable=SC2046 # one argument for each child
	set -- "$1" $(cat "/proc/$1/task/$1/children" || pgrep -P "$1")
	kill "$1"
	shift
	for child; do
		terminate "$child"
	done
}

terminate "$1" 2>/dev/null
