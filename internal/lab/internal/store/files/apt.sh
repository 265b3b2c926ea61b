# shellcheck shell=sh
# Runs apt-get "$@" on top of the base in $1. What it changed is left in ./root,
# what it downloaded in ./debs.
base=$1
shift
mkdir root work merged debs
mount -t overlay overlay -o "lowerdir=$base,upperdir=$PWD/root,workdir=$PWD/work" merged
mount -t proc proc merged/proc
mount --bind debs merged/mnt
for dir in var/lib/apt/lists var/cache/apt; do mount -t tmpfs -o mode=755 tmpfs "merged/$dir"; done
touch merged/etc/hosts merged/etc/resolv.conf
for file in hosts resolv.conf; do mount --bind "/etc/$file" "merged/etc/$file"; done
apt-config dump | grep -i '^Acquire::https\?::Proxy' >debs/apt.conf || true
printf '#!/bin/sh\nexit 101\n' >merged/usr/sbin/policy-rc.d
chmod +x merged/usr/sbin/policy-rc.d

APT_CONFIG=/mnt/apt.conf TMPDIR=/tmp chroot merged sh -ec 'cd /mnt; apt-get -qq update; apt-get -qq "$@"' sh "$@"

rm merged/usr/sbin/policy-rc.d debs/apt.conf
umount -R merged
rm -r work merged
