"""NIST's RSA signature vectors (FIPS 186-2 and 186-3) through the shim, under `require`."""

import functools
import hashlib
import re

import pytest
from cryptography.hazmat.primitives.asymmetric.rsa import rsa_recover_prime_factors
from cryptography_vectors import open_vector_file

from pynq_ecc._spec.rsa_keys import PrivateKey, PublicKey
from tests.host_patches.mbedtls import programs
from tests.host_patches.mbedtls.programs import RsaClient

# A sample takes some of each size.
EVERY = pytest.param(1, marks=pytest.mark.slow, id="all")


def vectors(name, count):
    """Return each signature's fields. One that a signature lacks stands earlier in the file."""
    with open_vector_file(f"asymmetric/RSA/FIPS_186-2/{name}", "r") as file:
        blocks = re.split(r"\n\s*\n", file.read())
    found, fields = [], {}
    for block in blocks:
        given = dict(re.findall(r"^(\w+) = (\w+)", block, re.MULTILINE))
        fields = fields | given
        if "S" in given:
            found.append(fields)
    assert len(found) == count
    return found


def signed(vector, is_pss):
    """Return the hash's name, the digest and the salt. A verifier needs only that there is one."""
    digest = hashlib.new(vector["SHAAlg"], bytes.fromhex(vector["Msg"])).digest()
    return vector["SHAAlg"], digest, bytes.fromhex(vector.get("SaltVal", "00")) * is_pss


@functools.cache
def private_key(n, e, d):
    return PrivateKey.from_primes(*rsa_recover_prime_factors(n, e, d), e)


@pytest.fixture
def client(core):
    with RsaClient(core.device, program=programs.build_plain("rsa_client")) as client:
        yield client
        assert (client.stats.software_rsa_operations, client.stats.faults) == (0, 0)


@pytest.mark.parametrize("step", [pytest.param(110, id="a sample"), EVERY])
@pytest.mark.parametrize("name", ["SigGen15_186-2.txt", "SigGenPSS_186-2.txt"])
def test_signing(client, name, step):
    chosen, is_pss = vectors(name, 250)[::step], "PSS" in name
    for vector in chosen:
        key = private_key(*(int(vector[part], 16) for part in "ned"))
        assert client("sign", key, 0, *signed(vector, is_pss)) == (int(vector["S"], 16),)
    # mbedTLS verifies a v1.5 signature before it returns it.
    assert client.stats.rsa_operations == len(chosen) * (1 if is_pss else 2)


@pytest.mark.parametrize("step", [pytest.param(23, id="a sample"), EVERY])
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("SigVer15_186-3.rsp", 450),
        ("SigVerPSS_186-3.rsp", 450),
        ("SigGen15_186-3.rsp", 250),
        ("SigGenPSS_186-3.rsp", 250),
    ],
)
def test_verifying(client, name, count, step):
    in_range = 0
    for vector in vectors(name, count)[::step]:
        n, e, signature = (int(vector[part], 16) for part in "neS")
        verdict = client("verify", PublicKey(n, e), signature, *signed(vector, "PSS" in name))
        assert isinstance(verdict, tuple) == (vector.get("Result", "P") == "P")
        assert verdict != programs.HW_ACCEL_FAILED
        in_range += signature < n
    assert client.stats.rsa_operations == in_range > 0
