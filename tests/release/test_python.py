"""The calls of the released docs/python.md, by keyword."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import gmpy2
import numpy as np
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

import pynq_ecc
from pynq_ecc import DeviceError, InvalidInput, Point
from tests.release import mathematics as known
from tests.release import programs, readers
from tests.release.mathematics import P256, P384, PRIMES, field_cases

DIGEST = hashlib.sha384(b"hello").digest()
G = P384.times_g(1)


def test_a_star_import_brings_the_released_names():
    assert {"DeviceError", "InvalidInput", "Point", "connect"} <= set(pynq_ecc.__all__)
    assert issubclass(InvalidInput, ValueError) and issubclass(DeviceError, RuntimeError)


def test_a_point_is_a_pair_with_names():
    point = Point(x=1, y=2)
    assert (point.x, point.y) == tuple(point) == point == Point(1, 2)
    assert {(1, 2): "found"}[point] == "found"


def test_both_emulators_count_the_same_cycles():
    counts = set()
    for backend in ("csim", "rtl"):
        with pynq_ecc.connect(backend=backend) as ecc:
            assert (ecc.backend, ecc.last_cycles) == (backend, None)
            assert ecc.mod_mul(a=6, b=7) == 42
            counts.add(ecc.last_cycles)
    assert len(counts) == 1 and counts.pop() > 0


def test_the_default_is_a_private_c_simulation_until_closed():
    ecc = pynq_ecc.connect()
    assert ecc.backend == "csim"
    ecc.close()
    with pytest.raises(DeviceError):
        ecc.mod_add(a=1, b=1)


def test_hardening_costs_cycles(ecc):
    ecc.multiply(k=5, point=G)
    for arguments, keywords in ((("csim", True), {}), ((), {"backend": None, "hardened": True})):
        with pynq_ecc.connect(*arguments, **keywords) as hardened:
            assert hardened.multiply(k=5, point=G) == P384.times_g(5)
            assert hardened.last_cycles > ecc.last_cycles


def test_a_missing_core_is_an_error(monkeypatch, tmp_path):
    with pytest.raises(InvalidInput):
        pynq_ecc.connect(backend="no such thing")
    monkeypatch.setenv("PYNQ_ECC_DEVICE", str(tmp_path / "absent"))
    with pytest.raises(DeviceError):
        pynq_ecc.connect()
    with pytest.raises(DeviceError):
        pynq_ecc.connect(backend="board")


def test_a_connection_works_again_as_soon_as_the_core_does(device, monkeypatch):
    monkeypatch.setenv("PYNQ_ECC_DEVICE", device)
    with pynq_ecc.connect(backend=None) as ecc:
        with readers.another_overlay(device), pytest.raises(DeviceError):
            ecc.mod_add(a=1, b=1)
        assert ecc.mod_add(a=1, b=1) == 2


def test_an_operation_that_the_build_lacks_is_a_device_error(monkeypatch):
    with programs.emulator(config="compact") as device:
        monkeypatch.setenv("PYNQ_ECC_DEVICE", device)
        with pynq_ecc.connect() as ecc, pytest.raises(DeviceError):
            ecc.mod_mul(a=2, b=3, curve="P-256")


@pytest.mark.parametrize("field", PRIMES)
def test_field_calls(ecc, field):
    for name, operands, answer in field_cases(PRIMES[field]):
        result = getattr(ecc, name)(**dict(zip("ab", operands, strict=False)), curve=field)
        assert result == answer == getattr(ecc, name)(*operands, field)
        assert type(result) is int


def test_multiplications(ecc, curve):
    a, b, u, v = curve.scalars(4)
    P, Q, name = curve.times_g(a), curve.times_g(b), curve.name
    product = ecc.multiply(k=u, point=P, curve=name)
    assert isinstance(product, Point) and product == curve.times_g(u * a)
    assert ecc.multiply(k=2**curve.bits - 1, curve=name) == curve.times_g(2**curve.bits - 1)
    assert ecc.multiply(k=0, curve=name) is None
    assert ecc.muladd(u=u, P=P, v=v, Q=Q, curve=name) == curve.times_g(u * a + v * b)
    assert ecc.muladd(u=1, P=P, v=curve.n - 1, Q=P, curve=name) is None


def test_many_multiplications(ecc, curve):
    products = ecc.multiply_many(scalars=np.array([2, 0, 3]), curve=curve.name)
    assert products == [curve.times_g(2), None, curve.times_g(3)]
    total = ecc.last_cycles
    ecc.multiply(k=2, curve=curve.name)
    assert total == 3 * ecc.last_cycles
    points = [curve.times_g(5), curve.times_g(7)]
    products = ecc.multiply_many(scalars=[2, 3], points=points, curve=curve.name)
    assert products == [curve.times_g(10), curve.times_g(21)]


def test_key_agreement(ecc, curve):
    d, public = ecc.generate_key(curve=curve.name)
    assert 0 < d < curve.n and isinstance(public, Point) and public == curve.times_g(d)
    assert ecc.ecdh(d=d, point=curve.times_g(9), curve=curve.name) == curve.shared_secret(d, 9)


@pytest.mark.parametrize("function", [hashes.SHA1, hashes.SHA256, hashes.SHA384, hashes.SHA512])
def test_signatures_are_those_of_rfc_6979(ecc, curve, function):
    (d,) = curve.scalars(1)
    digest = hashlib.new(function.name, b"hello").digest()
    der = curve.key(d).sign(b"hello", ec.ECDSA(function(), deterministic_signing=True))
    signature = ecc.sign(d=d, digest=digest, curve=curve.name)
    assert signature == utils.decode_dss_signature(der)
    public = curve.times_g(d)
    assert ecc.verify(point=public, digest=digest, signature=signature, curve=curve.name) is True


def test_wrong_signatures_are_false(ecc):
    r, s = ecc.sign(d=1, digest=DIGEST)
    for signature in ((r, s ^ 1), (0, s), (r, P384.n), (r, 2**400)):
        assert ecc.verify(point=G, digest=DIGEST, signature=signature) is False


def test_x25519(ecc):
    assert ecc.x25519(scalar=known.X25519_SCALAR, u=known.X25519_U) == known.X25519_SECRET
    assert ecc.x25519(scalar=known.X25519_KEY, u=known.X25519_PEER) == known.X25519_SECRET


def test_the_default_curve_is_p384(ecc):
    for name, operands, answer in field_cases(P384.p):
        assert getattr(ecc, name)(*operands) == answer
    assert ecc.multiply_many(scalars=[1]) == [ecc.multiply(k=1)] == [G]
    assert ecc.muladd(u=2, P=G, v=3, Q=G) == P384.times_g(5)
    d, public = ecc.generate_key()
    assert public == P384.times_g(d)
    assert ecc.ecdh(d=d, point=G) == P384.shared_secret(d, 1)
    assert ecc.verify(point=public, digest=DIGEST, signature=ecc.sign(d=d, digest=DIGEST))


def test_the_order_of_the_arguments(ecc):
    P, Q = P256.times_g(5), P256.times_g(7)
    assert ecc.multiply(2, P, "P-256") == P256.times_g(10)
    assert ecc.multiply_many([2], [P], "P-256") == [P256.times_g(10)]
    assert ecc.muladd(2, P, 3, Q, "P-256") == P256.times_g(31)
    d, public = ecc.generate_key("P-256")
    assert ecc.ecdh(d, P, "P-256") == P256.shared_secret(d, 5)
    assert ecc.verify(public, DIGEST, ecc.sign(d, DIGEST, "P-256"), "P-256")
    assert ecc.x25519(known.X25519_SCALAR, known.X25519_U) == known.X25519_SECRET


def test_forms_of_integers_points_keys_and_signatures(ecc):
    assert ecc.mod_mul(a=gmpy2.mpz(6), b=np.uint8(7)) == 42
    public = P384.key(5).public_key()
    forms = (PublicFormat.UncompressedPoint, PublicFormat.CompressedPoint)
    for point in (public, *(public.public_bytes(Encoding.X962, form) for form in forms)):
        assert ecc.ecdh(d=P384.key(3), point=point) == P384.shared_secret(3, 5)
    der = utils.encode_dss_signature(*ecc.sign(d=P384.key(5), digest=DIGEST))
    assert ecc.verify(point=public, digest=DIGEST, signature=der)


def test_names_of_the_curves(ecc):
    for curve, names in (
        (P384, ("P-384", "p384", "secp384r1", "SECP384R1", ec.SECP384R1())),
        (P256, ("p-256", "P256", "secp256r1", "prime256v1", ec.SECP256R1())),
    ):
        for name in names:
            assert ecc.mod_sub(a=0, b=1, curve=name) == curve.p - 1


SECRET = P384.p + 123456789
BAD_CALLS = {
    "a bool": ("mod_add", {"a": True, "b": 1}),
    "a float": ("mod_add", {"a": 1.0, "b": 1}),
    "an operand out of range": ("mod_mul", {"a": SECRET, "b": 1}),
    "the inverse of zero": ("mod_inv", {"a": 0}),
    "a long scalar": ("multiply", {"k": SECRET, "curve": "P-256"}),
    "a negative scalar": ("multiply", {"k": -1}),
    "infinity": ("multiply", {"k": 1, "point": None}),
    "a point off the curve": ("multiply", {"k": SECRET, "point": (G[0], 1)}),
    "malformed bytes": ("multiply", {"k": 1, "point": b"\x04\x01"}),
    "an unknown curve": ("multiply", {"k": 1, "curve": "no such curve"}),
    "unequal lists": ("multiply_many", {"scalars": [1, 2], "points": [G]}),
    "a key out of range": ("ecdh", {"d": SECRET, "point": G}),
    "a key on another curve": ("sign", {"d": P256.key(5), "digest": DIGEST}),
    "an all-zero secret": ("x25519", {"scalar": known.X25519_SCALAR, "u": bytes(32)}),
}


@pytest.mark.parametrize("case", BAD_CALLS)
def test_bad_input_is_refused_without_its_value(ecc, case):
    name, arguments = BAD_CALLS[case]
    with pytest.raises(InvalidInput) as refusal:
        getattr(ecc, name)(**arguments)
    assert str(SECRET) not in str(refusal.value) and f"{SECRET:x}" not in str(refusal.value)
    assert ecc.mod_add(a=1, b=2) == 3


def test_threads_and_forked_children_share_a_connection(ecc):
    def triples(first):
        return all(ecc.mod_mul(a=a, b=3) == 3 * a for a in range(first, first + 30))

    child = os.fork()
    if child == 0:
        is_right = False
        try:
            is_right = triples(1000)
        finally:
            os._exit(0 if is_right else 1)
    with ThreadPoolExecutor() as threads:
        assert all(threads.map(triples, (0, 100, 200)))
    assert os.waitpid(child, 0)[1] == 0
