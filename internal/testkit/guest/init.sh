#!/bin/sh
# PID 1 of a guest. While it waits for the script, it collects orphans.
set -e
export PATH=/usr/local/bin:/usr/bin:/usr/sbin:/busybox

busybox mkdir -p /busybox /proc /sys /dev /run /root /tmp /var/tmp
/usr/bin/busybox --install -s /busybox
chmod 1777 /tmp /var/tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts /dev/shm
mount -t tmpfs tmpfs /dev/shm
mount -t devpts devpts /dev/pts
ln -s /proc/self/fd /dev/fd
ip link set lo up

if [ -s /guest/init ]; then
	eval "exec $(cat /guest/init)"
fi
/guest/run
exit
