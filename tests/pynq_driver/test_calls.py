"""What a call does on the bus, and what it sends."""

import hashlib
import hmac
import itertools
import tracemalloc
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import pytest

from pynq_ecc import reference
from pynq_ecc._device import packing
from pynq_ecc._ecc.nonces import nonces
from pynq_ecc._spec.curve_names import nist_curve
from pynq_ecc._spec.curves import P384
from pynq_ecc._spec.layout import HARDENED_SHIFT, WINDOW_BYTES
from tests.conformance.relay import get
from tests.pynq_driver.probes import leftovers, recorded_requests

G, N = reference.generator(), reference.order()
DIGEST = bytes(range(48))

SECRET_CALLS = {
    "multiply": (N - 5, G),
    "generate_key": (),
    "muladd": (5, G, 6, G),
    "ecdh": (N - 5, G),
    "sign": (N - 5, DIGEST),
    "x25519": (DIGEST[:32], DIGEST[16:]),
}
CALLS = {**SECRET_CALLS, "mod_mul": (3, 4), "mod_inv": (3,), "verify": (G, DIGEST, (5, 6))}


@pytest.fixture
def sent(ecc, hardened, monkeypatch):
    """The command word and random fields of each request, as it is packed."""
    requests = []

    def recording(kind, parts):
        request, words = kind(*parts), np.zeros(WINDOW_BYTES // 4, np.uint32)
        words[request.indices] = request.words
        requests.append((request.command, {n: get(words, n) for n in packing.RANDOM_FIELDS}))
        return request

    monkeypatch.setattr(packing, "new_tuple", recording)
    return requests


@pytest.mark.parametrize("call", CALLS)
def test_a_call_is_one_request_and_leaves_nothing(ecc, hardened, call):
    for connection in (ecc, hardened):
        with recorded_requests() as log:
            getattr(connection, call)(*CALLS[call])
        assert len(log) == 1 and leftovers(connection) == []


@pytest.mark.parametrize("call", SECRET_CALLS)
def test_the_hardened_mode_reaches_the_core(ecc, hardened, sent, call):
    for connection in (ecc, hardened):
        getattr(connection, call)(*CALLS[call])
    assert [command >> HARDENED_SHIFT for command, _ in sent] == [0, 1]
    assert hardened.last_cycles > ecc.last_cycles


def test_randomness_is_fresh_and_wide(hardened, sent):
    hardened.multiply_many([5] * 4, [G] * 4)
    for field in ("randomiser", "blinding"):
        values = {operands[field] for _, operands in sent}
        assert len(values) == 4 and max(values).bit_length() > 360


def test_only_a_batch_of_verifications_has_thin_randomisers(ecc, sent):
    ecc.verify_many([G] * 4, [DIGEST] * 4, [(5, 6)] * 4)
    ecc.sign_many(5, [DIGEST] * 4)
    ecc.multiply_many([5] * 4, [G] * 4)
    widths = [operands["randomiser"].bit_length() for _, operands in sent]
    assert max(widths[:4]) <= 32 and min(widths[4:]) > 320


@pytest.mark.parametrize("field", ["P-384", "P-256", "Curve25519"])
def test_field_calls(ecc, field):
    a, b = reference.prime(field) - 2, 3**150
    for name in ("mod_mul", "mod_add", "mod_sub"):
        assert getattr(ecc, name)(b, a, field) == getattr(reference, name)(b, a, field)
    for name in ("mod_halve", "mod_inv"):
        assert getattr(ecc, name)(a, field) == getattr(reference, name)(a, field)


def test_last_cycles(victim):
    assert victim.last_cycles is None  # the opening test is not the user's call
    victim.mod_add(1, 2)
    addition = victim.last_cycles
    victim.multiply(5, G)
    multiplication = victim.last_cycles
    assert 0 < addition < multiplication <= 30_000
    victim.multiply_many([1, 2, N], [G] * 3)
    assert victim.last_cycles == 3 * multiplication


def test_multiply_many_takes_lists_arrays_and_iterators(ecc, curve):
    scalars = [0, 1, 2**63, 77]
    points = [reference.multiply(k, curve=curve) for k in (2, 3, 4, 5)]
    expected = [reference.multiply(*pair, curve) for pair in zip(scalars, points, strict=True)]
    assert ecc.multiply_many(scalars, points, curve) == expected
    assert ecc.multiply_many(iter(scalars), iter(points), curve) == expected
    arrays = np.array(scalars, dtype=np.uint64), np.array(points, dtype=object)
    assert ecc.multiply_many(*arrays, curve) == expected
    assert ecc.multiply_many(range(2, 6), curve=curve) == points
    assert ecc.multiply_many([], [], curve) == []


@pytest.mark.slow
def test_multiply_many_of_ten_thousand(ecc):
    tracemalloc.start()
    try:
        products = ecc.multiply_many(np.arange(1, 10_001), [G] * 10_000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert products == list(itertools.accumulate([G] * 10_000, reference.add))
    assert peak < 200e6


def test_the_manuals_example(capsys):
    page = (Path(__file__).resolve().parents[2] / "docs/python.md").read_text()
    exec(page.split("```python\n")[1].split("```")[0], {})
    assert "cycles on csim" in capsys.readouterr().out


def test_a_nonces_leading_zeros_do_not_shorten_its_integer(ecc, curve):
    domain = nist_curve(curve)
    drawn = {
        digest: next(nonces(5, digest, domain))
        for digest in (hashlib.sha256(bytes([n, m])).digest() for n in range(256) for m in range(4))
    }
    assert {nonce.bit_length() for nonce in drawn.values()} == {385}
    digest, nonce = min(drawn.items(), key=lambda item: item[1])
    nonce %= 2**384
    assert nonce.bit_length() <= domain.bits - 8
    signature = reference.sign(5, digest, nonce, curve)
    assert ecc.sign(5, digest, curve) == ecc.sign_many(5, [digest], curve)[0] == signature


def test_a_candidate_nonce_is_taken_only_from_1_to_the_order_less_1(monkeypatch):
    order = P384.n
    for value, is_taken in ((0, False), (1, True), (order - 1, True), (order, False)):
        outputs = chain([value] * 5, repeat(7))  # four for the seeding, and then the candidate
        monkeypatch.setattr(hmac, "digest", lambda *_, it=outputs: next(it).to_bytes(48, "big"))
        assert next(nonces(5, bytes(48), P384)) % 2**384 == (value if is_taken else 7)
