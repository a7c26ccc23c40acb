# shellcheck shell=bash
# For install.sh: turn the OpenSSL provider on for a service under $root. A name here lacks its
# ".service".

: "${root=}"

# Print the service's own file, or its template's, and their drop-ins.
unit_text() {
  local folder name file
  for folder in lib usr/lib usr/local/lib run etc; do
    for name in "${1/@*/@}" "$1"; do
      for file in "$root/$folder/systemd/system/$name".service{,.d/*.conf}; do
        if [[ -f $file && $file != */pynq-ecc.conf ]]; then cat -- "$file" && echo; fi
      done
    done
  done
}

check_unit() {
  [[ $1 =~ ^[A-Za-z0-9_][A-Za-z0-9_:.@\\-]*$ ]] || fail "'$1' is not the name of a service"
  local text
  text=$(unit_text "$1")
  grep -q '^\s*ExecStart\s*=' <<<"$text" ||
    fail "there is no service '$1': \`systemctl list-unit-files --type=service\` names them"
  if grep -iE '^\s*PrivateDevices\s*=' <<<"$text" | tail -n 1 | grep -qiE '=\s*(1|y|t|on)'; then
    fail "PrivateDevices= hides the core from $1: first set it to no, with \`systemctl edit $1\`"
  fi
  if grep -qE '^\s*Environment\s*=.*OPENSSL_CONF=' <<<"$text"; then
    fail "$1 has its own OPENSSL_CONF: give it the output of \`files/opt/pynq-ecc/bin/openssl-config /opt/pynq-ecc/lib/pynq_ecc.so THAT_FILE\` instead"
  fi
}

turn_on_provider() {
  local drop_in=$root/etc/systemd/system/$1.service.d/pynq-ecc.conf
  install -D -m 644 provider.conf "$drop_in"
  # Only where devices are restricted already, since one DeviceAllow= forbids all the others.
  if grep -qE '^\s*(DeviceAllow\s*=\s*\S|DevicePolicy\s*=\s*(closed|strict))' <<<"$(unit_text "$1")"; then
    printf 'DeviceAllow=%s rw\n' char-uio /dev/pynq_ecc_cipher >>"$drop_in"
  fi
  echo "$1 will use the provider from its next start. To undo that, delete $drop_in."
}
