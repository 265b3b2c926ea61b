# shellcheck shell=sh
# Prints those of the kernel modules that are not loaded, and could not be.
# Arguments: MODULE...
for module; do
  [ -d "/sys/module/$module" ] || modprobe -n -q "$module" || echo "$module"
done
