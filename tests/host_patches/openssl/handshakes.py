"""The handshakes that the tests try, and the work that each should bring."""

import pytest

from pynq_ecc._vpn import KEY_KINDS, TLS_VERSIONS

# In multiplications. The key exchange is a key pair and a shared secret.
KEY_EXCHANGE, SIGNATURE, VERIFICATION = 2, 1, 2

each_certificate = pytest.mark.parametrize("certificates", KEY_KINDS)
each_version = pytest.mark.parametrize("tls", TLS_VERSIONS)


def work(counters):
    """Return the multiplications and RSA operations on the core, and all that software did."""
    in_software = counters.software_multiplications + counters.software_rsa_operations
    return counters.multiplications, counters.rsa_operations, in_software


def expected(certificates, verifications):
    if certificates == "RSA-2048":
        return KEY_EXCHANGE, 1 + verifications, 0
    return KEY_EXCHANGE + SIGNATURE + verifications * VERIFICATION, 0, 0
