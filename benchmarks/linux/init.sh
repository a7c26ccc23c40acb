#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It sets up what the images have, and hands over to the console.
/bin/busybox mkdir -p /applets /dev /proc /sys /run /tmp
/bin/busybox --install -s /applets
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/applets
[ -e /bin/sh ] || ln -s busybox /bin/sh
mount -t devtmpfs dev /dev
exec </dev/console >/dev/console 2>&1
mount -t proc proc /proc
mount -t sysfs sys /sys
chmod 1777 /tmp
echo /applets/modprobe >/proc/sys/kernel/modprobe

insmod /modules/stand_in_manager.ko
# The images' kernels have this built in, and so has our Zynq's.
if [ -e /modules/uio_pdrv_genirq.ko ]; then
  modprobe uio
  insmod /modules/uio_pdrv_genirq.ko of_id=generic-uio
fi

exec /bin/console
