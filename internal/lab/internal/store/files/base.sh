# shellcheck shell=sh
# The bare host, in ./root.
mmdebstrap --quiet --variant=minbase --mode=root \
  --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
  --dpkgopt='path-exclude=/usr/share/locale/*' \
  --include=systemd,systemd-sysv,dbus,openssh-server,sudo,iproute2,iptables,conntrack,procps,kmod,ca-certificates \
  bookworm root

rm root/etc/ssh/ssh_host_*
rm -f root/var/lib/dbus/machine-id
chroot root useradd --create-home --uid 1000 --user-group --shell /bin/bash deploy
echo 'deploy ALL=(ALL) NOPASSWD: ALL' >root/etc/sudoers.d/deploy
chmod 440 root/etc/sudoers.d/deploy
chroot root systemctl -q mask console-getty.service apt-daily.timer apt-daily-upgrade.timer \
  dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer

# What dockerd and the kubelet need inside a container. The kubelet insists on
# some machine-wide sysctls, so it is shown private copies.
cat >root/usr/local/sbin/lab-prepare <<'END'
#!/bin/sh -e
for hierarchy in /sys/fs/cgroup/*/; do
  if mountpoint -q "$hierarchy"; then mount -o remount,bind,rw "$hierarchy"; fi
done
mount --make-rshared /
ln -sf /dev/null /dev/kmsg
mkdir /run/lab-sysctl
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1; do
  copy=/run/lab-sysctl/$(basename "${setting%=*}")
  echo "${setting#*=}" >"$copy"
  mount --bind "$copy" "/proc/sys/${setting%=*}"
done
END
chmod +x root/usr/local/sbin/lab-prepare
cat >root/etc/systemd/system/lab-prepare.service <<'END'
[Unit]
Description=Make the container fit to run containers
DefaultDependencies=no
Before=basic.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/local/sbin/lab-prepare

[Install]
WantedBy=basic.target
END
chroot root systemctl -q enable lab-prepare
