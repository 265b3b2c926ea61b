# shellcheck shell=sh
# Sets SELinux's mode, now and for the next boot. Until then, disabled is permissive.
# Arguments: CONFIG MODE
if [ "$2" = enforcing ]; then setenforce 1; else setenforce 0; fi
if [ -f "$1" ]; then
  sed -i --follow-symlinks "s/^SELINUX=.*/SELINUX=$2/" "$1"
  sync "$1" "${1%/*}"
fi
