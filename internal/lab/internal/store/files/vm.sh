# shellcheck shell=sh
# A virtual machine, in ./root.
# Arguments: SUITE PACKAGE,...
mmdebstrap --quiet --variant=minbase --mode=root \
  --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  --include="linux-image-cloud-amd64,systemd,systemd-sysv,udev,dbus,openssh-server,sudo,iproute2,procps,kmod,ca-certificates,$2" \
  "$1" root

rm -f root/etc/ssh/ssh_host_* root/var/lib/dbus/machine-id root/etc/dpkg/dpkg.cfg.d/99mmdebstrap
chroot root useradd --create-home --uid 1000 --user-group --shell /bin/bash deploy
echo 'deploy ALL=(ALL) NOPASSWD: ALL' >root/etc/sudoers.d/deploy
chmod 440 root/etc/sudoers.d/deploy
echo '/dev/vda / ext4 defaults 0 0' >root/etc/fstab
chroot root systemctl -q enable systemd-networkd
chroot root systemctl -q mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer
rm -f root/etc/systemd/system/multi-user.target.wants/fapolicyd.service root/etc/systemd/system/multi-user.target.wants/firewalld.service
