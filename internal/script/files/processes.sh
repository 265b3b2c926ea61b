# shellcheck shell=sh
# Prints the ID, the arguments and the environment of each process of a program on the host's own network.
# Arguments: PROGRAM
net=$(readlink /proc/$$/ns/net) && grep -q . /proc/1/comm || exit
# The kernel keeps 15 characters of a name.
# shellcheck disable=SC2013
for comm in $(grep -lxs "$(printf %.15s "$1")" /proc/[0-9]*/comm); do
  dir=${comm%/comm}
  [ "$(readlink "$dir/ns/net")" = "$net" ] || continue
  printf '\002%s\001' "${dir#/proc/}"
  cat "$dir/cmdline"
  printf '\001'
  cat "$dir/environ" || :
done
