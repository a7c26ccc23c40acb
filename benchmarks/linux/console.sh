#!/bin/busybox sh
# shellcheck shell=dash
# Run each line from the serial port, and then print its status.
/bin/busybox stty -echo -onlcr
echo "@@ 0"
# Not `read`, which drops half a line if a child ends meanwhile.
while line=$(head -n 1); do
  eval "$line" </dev/null
  printf '\n@@ %d\n' $?
done
