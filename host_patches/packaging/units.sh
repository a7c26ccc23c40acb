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
  if grep -qE '^\s*Environment\s*=.*OPENSSL_CONF=' <<<"$text"; then
    fail "$1 has its own OPENSSL_CONF: give it the output of \`files/opt/pynq-ecc/bin/openssl-config /opt/pynq-ecc/lib/pynq_ecc.so THAT_FILE\` instead"
  fi
}

turn_on_provider() {
  local drop_in=$root/etc/systemd/system/$1.service.d/pynq-ecc.conf
  install -D -m 644 provider.conf "$drop_in"
  echo "$1 will use the provider from its next start. To undo that, delete $drop_in."
}

# Fit every drop-in to its unit, those of earlier installs too. The admin's own lines stay.
adapt_drop_ins() {
  local drop_in unit families
  for drop_in in "$root"/etc/systemd/system/*.service.d/pynq-ecc.conf; do
    [[ -f $drop_in ]] || continue
    sed -i -E '\,^(DeviceAllow=(char-uio|/dev/pynq_ecc_cipher) rw|RestrictAddressFamilies=AF_UNIX)$,d' "$drop_in"
    unit=$(basename "${drop_in%.service.d/*}")
    families=$(unit_text "$unit" | sed -n 's/^\s*RestrictAddressFamilies\s*=//p' | tail -n 1)
    # Only where families are restricted already, since naming one forbids all the others.
    if [[ $families =~ [[:alpha:]] ]]; then echo RestrictAddressFamilies=AF_UNIX >>"$drop_in"; fi
  done
}
