"""The handshakes that the tests try, and the work that each should bring."""

import pytest

from pynq_ecc._vpn import KEY_KINDS, TLS_VERSIONS

# In multiplications. The key exchange is a key pair and a shared secret.
KEY_EXCHANGE, SIGNATURE, VERIFICATION = 2, 1, 2

each_certificate = pytest.mark.parametrize("certificates", KEY_KINDS[:2])
each_version = pytest.mark.parametrize("tls", TLS_VERSIONS)


def work(counters):
    return counters.multiplications, counters.software_multiplications


def expected(certificates, verifications):
    return KEY_EXCHANGE + SIGNATURE + verifications * VERIFICATION, 0
