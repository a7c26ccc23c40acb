"""A small key can ask for hours of work. Each gets one line, under a cap on time and memory."""

import base64
import os
import subprocess

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given, settings
from hypothesis import strategies as st

from flow.support.paths import BUILD
from pynq_ecc import InvalidInput
from pynq_ecc._ecc import asn1, key_inputs
from pynq_ecc._keys import files
from pynq_ecc._keys.signing import der
from pynq_ecc._spec.curves import P256
from tests.pynq_driver.test_limits import capped_answers


def sequence(*fields):
    return der(0x30, b"".join(fields))


def numbers(*values):
    return b"".join(der(2, n.to_bytes(n.bit_length() // 8 + 1, "big")) for n in values)


def algorithm(identifier, *parameters):
    return sequence(der(6, bytes.fromhex(identifier)), *parameters)


def pem(label, data):
    return f"-----BEGIN {label}-----\n{base64.encodebytes(data).decode()}-----END {label}-----\n"


def pbes2(derivation, *costs):
    aes = algorithm("608648016503040102", der(4, bytes(16)))
    function = algorithm(derivation, sequence(der(4, b"salt"), numbers(*costs)))
    scheme = algorithm("2a864886f70d01050d", sequence(function, aes))
    return pem("ENCRYPTED PRIVATE KEY", sequence(scheme, der(4, bytes(32))))


# Mersenne primes, which no test can dismiss early.
P, Q, MODULUS = 2**19937 - 1, 2**21701 - 1, 2**9689 - 1
PBKDF2, SCRYPT = "2a864886f70d01050c", "2b06010401da47040b"
DH = algorithm("2a864886f70d010301", sequence(numbers(MODULUS, 2)))
DH_PUBLIC = sequence(DH, der(3, b"\0" + numbers(MODULUS - 2)))
FIELD = algorithm("2a8648ce3d0101", numbers(MODULUS))
CURVE = sequence(numbers(1), FIELD, sequence(der(4, b"\1") * 2), der(4, b"\2\1"), numbers(MODULUS))
E = 2**61 - 1
D = pow(E, -1, (P - 1) * (Q - 1))
PKCS12 = algorithm("2a864886f70d010c0103", sequence(der(4, b"salt"), numbers(2**40)))
KEYS = {
    "dh": pem("PUBLIC KEY", DH_PUBLIC),
    "dh-certificate": pem(
        "CERTIFICATE",
        sequence(sequence(numbers(1), sequence() * 4, DH_PUBLIC), sequence(), der(3, b"\0")),
    ),
    "dh-private": pem("PRIVATE KEY", sequence(numbers(0), DH, der(4, numbers(MODULUS - 2)))),
    "dsa": pem("DSA PRIVATE KEY", sequence(numbers(0, Q, P, 2, 3, P - 2))),
    "curve": pem("PUBLIC KEY", sequence(algorithm("2a8648ce3d0201", CURVE), der(3, b"\0\2\1"))),
    "rsa": pem(
        "RSA PRIVATE KEY",
        sequence(numbers(0, P * Q, E, D, P, Q, D % (P - 1), D % (Q - 1), pow(Q, -1, P))),
    ),
    "primes": pem("RSA PRIVATE KEY", sequence(numbers(0, 2**2047 + 1, 3, 1, P, Q, 1, 1, 1))),
    "pbkdf2": pbes2(PBKDF2, 2**40),
    "pkcs12": pem("ENCRYPTED PRIVATE KEY", sequence(PKCS12, der(4, bytes(32)))),
    "scrypt-n": pbes2(SCRYPT, 2**30, 8, 1),
    "scrypt-p": pbes2(SCRYPT, 2, 1, 2**19),
    "scrypt-largest": pbes2(SCRYPT, 2**17, 8, 1),
    "beginnings": "-----BEGIN PRIVATE KEY-----" * 38_000,
}
REFUSALS = {
    "ecc.verify(text('dh'), bytes(32), (1, 1))": "a key of DH",
    "ecc.verify_many([text('dh')], [bytes(32)], [(1, 1)])": "item 0: the public key is a key of DH",
    "ecc.x25519(bytes(32), text('dh'))": "a key of DH",
    "ecc.verify_ed25519(text('dh'), b'', bytes(64))": "a key of DH",
    "ecc.multiply(2, text('curve'))": "a curve without a name",
    "ask('ecdsa', curve='P-256', key=text('dh'), digest='00' * 32)": "a key of DH",
    "ask('ed25519', key=text('dh'), message='')": "a key of DH",
    "verify('dh')": "a key of DH",
    "verify('dh-certificate')": "a key of DH",
    "verify('curve')": "a curve without a name",
    "verify('rsa')": "41,638 bits",
    "verify('beginnings')": "holds no key",
    "sign('dh')": "only a public key",
    "sign('dh-private')": "a key of DH",
    "sign('dsa')": "a key of DSA",
    "sign('rsa')": "41,638 bits",
    "sign('rsa-encrypted')": "41,638 bits",
    "sign('primes')": "primes are too unequal",
    "sign('pbkdf2')": "1 to 2,000,000",
    "sign('pkcs12')": "1 to 2,000,000",
    "sign('scrypt-n')": "scrypt past the limits",
    "sign('scrypt-p')": "scrypt past the limits",
    "sign('scrypt-largest')": "the passphrase is wrong",
    "serve('rsa')": "41,638 bits",
    "serve('primes')": "21,701 bits",
    "serve('dh-private')": "a key of DH",
    "serve('pbkdf2')": "has a passphrase",
    "serve('beginnings')": "limit of 65,536 bytes",
}
TRY_EACH = """
    import json, sys
    from pathlib import Path
    from pynq_ecc import InvalidInput, connect
    from pynq_ecc.__main__ import main
    from pynq_ecc._server.verdicts import JUDGES

    def text(name):
        return Path(name).read_text()

    def ask(scheme, **fields):
        body = json.dumps({"signature": "00" * 64, **fields}).encode()
        JUDGES[f"/v1/{scheme}/verify"][1](ecc, body)

    def command(line):
        return lambda key: main([*line.split(), "--key", key])

    sign = command("sign words --passphrase-file words")
    verify, serve = command("verify words --signature words"), command("serve --port 0 --cert dh")
    ecc, sys.stderr = connect(), sys.stdout
    for call in sys.argv[1:]:
        try:
            assert eval(call) == 1
        except InvalidInput as refusal:
            print(refusal)
"""


@pytest.fixture(scope="module", params=["", BUILD / "old-cryptography"], ids=["new", "old"])
def answers(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name, text in (KEYS | {"words": "sesame"}).items():
        (folder / name).write_text(text)
    lock = "openssl pkey -in rsa -aes128 -passout file:words -out rsa-encrypted"
    subprocess.run(lock.split(), cwd=folder, check=True)
    return capped_answers(TRY_EACH, REFUSALS, folder, PYTHONPATH=str(request.param))


@pytest.mark.parametrize("call", REFUSALS)
def test_refused_under_the_cap(answers, call):
    assert REFUSALS[call] in answers[call]


KEY = ec.derive_private_key(5, ec.SECP256R1())
DER = serialization.Encoding.DER
PUBLIC = KEY.public_key().public_bytes(DER, serialization.PublicFormat.SubjectPublicKeyInfo)
PRIVATE = KEY.private_bytes(DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
OTHERS = [next(asn1.pem_blocks(KEYS[name].encode(), "KEY")).der for name in ("pbkdf2", "scrypt-n")]


@st.composite
def damaged(draw, originals):
    data = draw(st.sampled_from(originals))
    place = draw(st.integers(0, len(data)))
    end = place + draw(st.sampled_from([0, 1, 1, 1, len(data)]))
    return data[:place] + draw(st.binary(max_size=1)) + data[end:]


@settings(max_examples=300)
@given(damaged([PUBLIC, PRIVATE, *OTHERS]))
def test_a_damaged_key_is_refused_or_is_still_the_key(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "damaged-key"
    path.write_bytes(data)
    numbers = KEY.public_key().public_numbers()
    for read in (
        lambda: key_inputs.point_on_curve(data, "key", P256),
        lambda: files.read_public_key(str(path), os.devnull).point,
    ):
        try:
            assert read() == (numbers.x, numbers.y)
        except InvalidInput as refusal:
            assert "\n" not in str(refusal)
