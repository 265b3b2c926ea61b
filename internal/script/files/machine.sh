# shellcheck shell=sh
# Prints what tells this machine from all others. Clones share a machine ID, and containers a kernel.
read -r boot </proc/sys/kernel/random/boot_id && echo "$boot $(readlink /proc/self/ns/net)"
