#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: it runs each line from the serial port, and then prints its status.
/bin/busybox mkdir -p /applets /dev /proc /sys /sysfs /run /tmp
/bin/busybox --install -s /applets
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/applets
[ -e /bin/sh ] || ln -s busybox /bin/sh
mount -t devtmpfs dev /dev
exec </dev/console >/dev/console 2>&1
mount -t proc proc /proc
mount -t sysfs sys /sys
chmod 1777 /tmp
echo /applets/modprobe >/proc/sys/kernel/modprobe
stty -echo -onlcr

# As the images' kernels do.
modprobe uio
insmod /modules/uio_pdrv_genirq.ko of_id=generic-uio

# QEMU has no FPGA manager, so a plain file stands for its state.
mount -t sysfs sys /sysfs
mount -t tmpfs class /sys/class
ln -s /sysfs/class/* /sys/class/
mkdir -p /sys/class/fpga_manager/fpga0
echo operating >/sys/class/fpga_manager/fpga0/state

echo "@@ 0"
# Not `read`, which drops half a line if a child ends meanwhile.
while line=$(head -n 1); do
  eval "$line" </dev/null
  printf '\n@@ %d\n' $?
done
