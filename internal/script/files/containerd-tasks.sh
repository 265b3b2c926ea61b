# shellcheck shell=sh
# Prints the directory of each container that a containerd with the default state directory runs, Docker's included.
for task in /run/containerd/io.containerd.runtime.*/*/*; do
  if [ -d "$task" ]; then echo "$task"; fi
done
