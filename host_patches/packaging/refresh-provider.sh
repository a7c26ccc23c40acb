#!/usr/bin/env bash
# Before a unit with the provider starts: follow changes of the system's openssl.cnf, and under
# policy `require` stop the unit if OpenSSL would go on in software for want of the provider.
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

loaded=$(OPENSSL_CONF=$config PYNQ_ECC_POLICY=off openssl list -providers 2>&1 || true)
grep -qx ' *pynq_ecc' <<<"$loaded" && exit
echo "pynq-ecc: OpenSSL does not load the provider from $config." \
  "Unless that file says why, run the bundle's install.sh again." >&2
# As in the C library, a mistyped policy counts as `require`.
policy=${PYNQ_ECC_POLICY:-prefer}
[[ ${policy,,} =~ ^(prefer|check|off)$ ]]
