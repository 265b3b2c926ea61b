# shellcheck shell=sh
# Holds the host's lock, and prints "locked" or who has it. The lock ends with its connection,
# or a minute after the last heartbeat on standard input if the network went away in silence.
# Arguments: HOLDER
lock=/run/etcdspray.lock
exec 9>>"$lock"
flock -w 1 9 || {
  echo "held $(cat "$lock")"
  exit
}
printf '%s\n' "$1" >"$lock"
# A script of a killed run may live on.
flock -w 300 /run/etcdspray.busy true || {
  echo "held a command that an earlier run left behind"
  exit
}
echo locked
while [ -n "$(timeout 60 head -c 1)" ]; do :; done
