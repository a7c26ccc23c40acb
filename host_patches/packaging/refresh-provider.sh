#!/usr/bin/env bash
# Make the provider's openssl.cnf again, so that it follows changes of the system's. It takes root.
set -euo pipefail

bin=$(dirname "$(readlink -f "$0")")
config=${bin%/bin}/lib/openssl.cnf

# If this fails, as on a read-only system, the old file still keeps the system's policy.
if text=$("$bin/openssl-config" "${config%/*}/pynq_ecc.so") && [[ $text != "$(<"$config")" ]]; then
  if ! { printf '%s\n' "$text" >"$config.$$" && chmod 644 "$config.$$" && mv "$config.$$" "$config"; }; then
    rm -f "$config.$$"
    echo "pynq-ecc: $config is out of date, and cannot be replaced" >&2
  fi
fi
