# shellcheck shell=sh
# Turns swap off, also for the next boot. Swap that no line of fstab names, such as zram's, hangs on swap.target.
if [ -f /etc/fstab ]; then
  sed -i --follow-symlinks -E 's/^[[:space:]]*[^#[:space:]]+[[:space:]]+[^[:space:]]+[[:space:]]+swap([[:space:]]|$)/# &/' /etc/fstab
  sync /etc/fstab
fi
systemctl mask -q swap.target
sync /etc /etc/systemd/system
swapoff -a
