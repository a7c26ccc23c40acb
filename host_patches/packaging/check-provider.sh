#!/usr/bin/env bash
# Under policy `require`, stop a unit if OpenSSL would go on in software for want of the provider.
set -euo pipefail

bin=$(dirname "$(readlink -f "$0")")
config=${bin%/bin}/lib/openssl.cnf

loaded=$(OPENSSL_CONF=$config PYNQ_ECC_POLICY=off openssl list -providers 2>&1 || true)
grep -qx ' *pynq_ecc' <<<"$loaded" && exit
echo "pynq-ecc: OpenSSL does not load the provider from $config." \
  "Unless that file says why, run the bundle's install.sh again." >&2
# As in the C library, a mistyped policy counts as `require`.
policy=${PYNQ_ECC_POLICY:-prefer}
[[ ${policy,,} =~ ^(prefer|check|off)$ ]]
