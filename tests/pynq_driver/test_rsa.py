"""`rsa_private` and `rsa_public`, against gmpy2 and OpenSSL."""

import hashlib
import re
from dataclasses import replace

import gmpy2
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

from pynq_ecc import DeviceError, InvalidInput
from pynq_ecc._connect import open_device
from pynq_ecc._device.emulator import Emulator
from pynq_ecc._spec import rsa_keys
from pynq_ecc._spec.layout import Status
from pynq_ecc._spec.rsa_keys import PrivateKey, PublicKey
from tests.conformance.relay import Relay, put
from tests.pynq_driver.rsa_samples import key_of, numbers_of, power, root, value_for

KEY = key_of(512)


def test_openssl_accepts_its_signature_and_it_undoes_openssls(ecc):
    key = rsa.generate_private_key(65537, 2048)
    scheme = b"a message", padding.PKCS1v15(), hashes.SHA256()
    signature = int.from_bytes(key.sign(*scheme), "big")
    padded = ecc.rsa_public(key.public_key(), signature)
    assert padded.to_bytes(256, "big").endswith(hashlib.sha256(b"a message").digest())
    key.public_key().verify(ecc.rsa_private(key, padded).to_bytes(256, "big"), *scheme)
    assert ecc.rsa_public(key, gmpy2.mpz(signature)) == padded
    assert ecc.rsa_public(key.public_key().public_numbers(), signature) == padded


@pytest.mark.parametrize(
    "shape",
    [
        (512, 512, 3),
        (512, 513, 2**64 - 59),
        (1025, 1023),
        (1024, 1025),
        pytest.param((1536, 1537), marks=pytest.mark.slow),
        pytest.param((1856, 2240, 17), marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_keys_at_the_edge_of_a_size(ecc, shape):
    key = key_of(*shape)
    value = value_for(key)
    assert ecc.rsa_private(numbers_of(key), value) == root(key, value)
    assert ecc.rsa_public(numbers_of(key), value) == power(key, value)


def test_the_cycles_do_not_depend_on_the_value_or_the_key(ecc):
    cycles = set()
    for key, value in ((KEY, 0), (KEY, KEY.p), (KEY, KEY.public.n - 1), (key_of(1024), 1)):
        assert ecc.rsa_private(numbers_of(key), value) == root(key, value)
        cycles.add(ecc.last_cycles)
    assert len(cycles) == 1


def test_the_hardened_mode_adds_nothing_to_rsa(ecc, hardened):
    for call, answer in (("rsa_private", root), ("rsa_public", power)):
        for connection in (ecc, hardened):
            assert getattr(connection, call)(numbers_of(KEY), 5) == answer(KEY, 5)
        assert hardened.last_cycles == ecc.last_cycles


def with_public(**changes):
    return numbers_of(replace(KEY, public=KEY.public._replace(**changes)))


@pytest.mark.parametrize("call", ["rsa_public", "rsa_private"])
@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        (with_public(n=2**1023 - 1), 5, "has 1,023 bits, and the core takes 1,024 to 4,096"),
        (with_public(n=2**4096 + 1), 5, "has 4,097 bits"),
        (with_public(n=KEY.public.n + 1), 5, "modulus must be positive and odd"),
        (with_public(n=-KEY.public.n), 5, "modulus must be positive and odd"),
        (with_public(e=2**64 + 1), 5, r"exponent must be odd, positive and below 2\^64"),
        (with_public(e=65536), 5, "exponent must be odd"),
        (with_public(), KEY.public.n, "value is out of range"),
        (with_public(), -1, "value is out of range"),
        (with_public(), b"block", "value must be an integer, such as int.from_bytes"),
        (with_public(), True, "not bool"),
        (b"-----BEGIN PRIVATE KEY-----", 5, "RSA key from `cryptography`, which loads PEM"),
        (ec.derive_private_key(7, ec.SECP256R1()), 5, "must be an RSA key"),
        (tuple(KEY.public), 5, "not tuple"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_refusal_names_its_cause_and_no_number(ecc, call, key, value, message):
    with pytest.raises(InvalidInput, match=message) as error:
        getattr(ecc, call)(key, value)
    assert not re.search(r"[0-9a-f]{8}", str(error.value))


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (numbers_of(KEY).public_numbers, "needs the private one"),
        (numbers_of(replace(key_of(1024), p=2**2240 + 1)), "too unequal"),
        (numbers_of(replace(KEY, qinv=KEY.qinv + KEY.p)), "below their primes"),
        (numbers_of(replace(KEY, dq=KEY.dq ^ 2)), "the key is damaged"),
        (numbers_of(replace(KEY, qinv=KEY.qinv ^ 1)), "the key is damaged"),
        (numbers_of(PrivateKey.from_primes(KEY.p, key_of(256, 257).public.n)), "is damaged"),
    ],
    ids=["public", "unequal", "unreduced", "wrong dq", "wrong qinv", "three primes"],
)
def test_a_private_key_that_cannot_work_is_blamed(ecc, key, message):
    with pytest.raises(InvalidInput, match=message):
        ecc.rsa_private(key, 5)


def test_a_failed_check_with_a_sound_key_is_a_fault(core, tmp_path):
    with Relay(core, tmp_path / "window") as relay, open_device(relay.device) as ecc:
        relay.spoil = lambda words: put(words, "status", Status.RESULT_FAULT)
        with pytest.raises(DeviceError, match="failed its own check"):
            ecc.rsa_private(numbers_of(KEY), 5)


def test_the_compact_build_says_that_it_has_none():
    with Emulator(config="compact") as compact, open_device(compact.device) as ecc:
        with pytest.raises(DeviceError, match=r"has no rsa_private: .* CONFIG=full"):
            ecc.rsa_private(numbers_of(KEY), 5)
        assert ecc.mod_mul(6, 7) == 42


@pytest.mark.parametrize("name", rsa_keys.EXAMPLE_NAMES)
def test_each_example_is_a_true_key_of_its_size(name):
    key, secret, value = rsa_keys.example(name)
    assert gmpy2.is_prime(key.p) and gmpy2.is_prime(key.q) and root(key, value) == secret
    assert key.public == PublicKey(key.p * key.q, 65537)
    assert name == f"RSA-{key.public.n.bit_length()}" and str(key.p) not in repr(key)
