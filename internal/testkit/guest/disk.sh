#!/usr/bin/busybox sh
# shellcheck shell=sh
# The first PID 1 of a guest with a disk. It copies its files there, and hands over.
set -e
export PATH=/busybox

/usr/bin/busybox mkdir -p /busybox /dev /disk
/usr/bin/busybox --install -s /busybox
mount -t devtmpfs devtmpfs /dev
# The kernel finds the disk in the background.
until [ -b /dev/nvme0n1 ]; do sleep 0.1; done
mount -t ext4 /dev/nvme0n1 /disk
for path in /*; do
	case $path in
	/dev | /disk | /init) ;;
	*) cp -a "$path" /disk ;;
	esac
done
umount /dev
eval "exec switch_root /disk $(cat /guest/init)"
