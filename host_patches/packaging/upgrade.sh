# shellcheck shell=bash
# For install.sh: undo what an earlier release did under $root, and name what still runs it.

: "${root=}"
opened_devices=()

# Releases without a broker opened both engines to the group, by a udev rule.
close_devices() {
  local rule=$root/etc/udev/rules.d/60-pynq-ecc.rules device
  [[ -e $rule ]] || return 0
  rm "$rule"
  [[ -z $root ]] || return 0
  [[ ! -d /run/udev ]] || udevadm control --reload
  for device in /dev/uio* /dev/pynq_ecc_cipher; do
    [[ -c $device && $(stat -c %G "$device") == pynq-ecc ]] || continue
    chown 0:0 "$device"
    chmod 600 "$device"
    opened_devices+=("$device")
  done
}

# Print the service, or else the number and name, of each process that maps a replaced program or
# one of those devices. The broker has been restarted already.
earlier_users() {
  local maps process unit pattern='/opt/pynq-ecc/.* \(deleted\)' device
  for device in "${opened_devices[@]}"; do pattern+="|$device"; done
  { grep -lsE " ($pattern)\$" /proc/[0-9]*/maps || true; } | while read -r maps; do
    process=${maps%/maps}
    if unit=$(grep -sm1 -oE '/system\.slice/.*\.service' "$process/cgroup"); then
      echo "${unit##*/}"
    elif [[ -e $process ]]; then
      echo "process ${process##*/} ($(tr -cd '[:print:]' <"$process/comm"))"
    fi
  done | sort -u | sed /^pynq-ecc-broker.service$/d
}

name_earlier_users() {
  local users
  [[ -z $root ]] || return 0
  users=$(earlier_users)
  if [[ -n $users ]]; then
    printf '\nRESTART these, which still run the earlier release:\n    %s\n' "${users//$'\n'/$'\n'    }"
  fi
  [[ ${#opened_devices[@]} -gt 0 ]] || return 0
  echo "The group pynq-ecc now reaches the core only through the broker. A program of the earlier"
  echo "release cannot, and one that still has the device open can read other programs' keys."
  if [[ -d /sys/module/pynq_ecc_cipher ]]; then
    echo "REBOOT, which also restarts them: the broker cannot use the earlier kernel module."
  fi
}
