"""A key that the provider makes is saved as stock OpenSSL would save it."""

import os
import re
import sys

import pytest

from tests.host_patches.openssl.programs import execute

PSS = "RSA-PSS -pkeyopt rsa_keygen_bits:1024 -pkeyopt rsa_pss_keygen_md:sha384"
OPTIONS = [
    "EC -pkeyopt group:SM2",
    "EC -pkeyopt group:P-384",
    "EC -pkeyopt group:P-256 -pkeyopt ec_param_enc:explicit",
    "EC -pkeyopt group:P-256 -pkeyopt point-format:compressed",
    "EC -pkeyopt group:P-256 -outform DER",
    "EC -pkeyopt group:P-256 -aes256 -pass pass:secret",
    "EC -pkeyopt group:sect283k1",
    "X25519",
    "RSA -pkeyopt rsa_keygen_bits:1024 -pkeyopt rsa_keygen_primes:3",
    f"{PSS} -pkeyopt rsa_pss_keygen_saltlen:20 -pkeyopt rsa_pss_keygen_mgf1_md:sha256",
]


def saved(options, core, path, program="openssl", **settings):
    """Return stock's description of a new key's file, without its random numbers."""
    command = [program, "genpkey", "-out", path, "-algorithm", *options.split()]
    done = execute(command, core, **settings)
    assert done.returncode == 0, done.log
    command = [program, "pkey", "-in", path, "-passin", "pass:secret", "-text", "-noout"]
    text = execute(command, None, config=os.devnull).stdout.decode()
    assert "Private-Key" in text
    size = path.stat().st_size if "RSA" not in options else None
    return re.sub(r"(?m)^ +[0-9a-f:]+\n", "", text), size, re.findall(b"BEGIN.*", path.read_bytes())


@pytest.mark.parametrize("options", OPTIONS)
def test_a_new_key_is_saved_as_stock_saves_it(core, tmp_path, options):
    path = tmp_path / "key"
    assert saved(options, core, path) == saved(options, None, path, config=os.devnull)


def test_a_program_with_its_own_copy_of_openssl_saves_keys(core):
    program = """
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import *
key = ec.generate_private_key(ec.SECP384R1())
for form in (PrivateFormat.PKCS8, PrivateFormat.TraditionalOpenSSL):
    text = key.private_bytes(Encoding.PEM, form, BestAvailableEncryption(b"secret"))
    assert load_pem_private_key(text, b"secret").private_numbers() == key.private_numbers()
"""
    done = execute([sys.executable, "-c", program], core)
    assert (done.returncode, done.counters is not None) == (0, True), done.log
