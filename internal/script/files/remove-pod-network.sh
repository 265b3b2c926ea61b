# shellcheck shell=sh
# Takes away what flannel and Calico leave on a node. The next cluster's nodes would be Ready on it, with the old addresses.
# Arguments: STAMP
for file in /etc/cni/net.d/10-flannel.conflist /etc/cni/net.d/10-calico.conflist; do
  if [ -e "$file" ]; then mv "$file" "$file-$1"; fi
done
if [ -e /run/flannel/subnet.env ]; then
  for link in cni0 flannel.1 flannel-v6.1 flannel-wg flannel-wg-v6; do
    ip link delete "$link" 2>/dev/null || :
  done
  rm -rf /run/flannel /var/lib/cni/networks/cbr0
fi
