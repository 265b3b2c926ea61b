# shellcheck shell=sh
# Prints the host's memory in MiB.
read -r _ kib _ </proc/meminfo && echo $((kib / 1024))
