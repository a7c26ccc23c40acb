"""Ed25519 over HTTP and through the client, with OpenSSL's signatures."""

from random import Random

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import pynq_ecc
from tests.pynq_driver.service.services import NO_RETESTS, service
from tests.pynq_driver.service.test_client import outcome

SINGLE, BATCH = "/v1/ed25519/verify", "/v1/ed25519/verify-many"
PRIVATE = Ed25519PrivateKey.from_private_bytes(Random(0).randbytes(32))
PUBLIC = PRIVATE.public_key()
RAW = PUBLIC.public_bytes(serialization.Encoding.Raw, serialization.PublicFormat.Raw)
PEM = PUBLIC.public_bytes(
    serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
)
PRIVATE_PEM = PRIVATE.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
ARGUMENTS = (RAW, b"hello", PRIVATE.sign(b"hello"))
GOOD = {"key": RAW.hex(), "message": b"hello".hex(), "signature": ARGUMENTS[2].hex()}


def test_the_routes_give_openssls_verdicts(shared):
    changes = [
        ({}, True),
        ({"message": b"hellO".hex()}, False),
        ({"key": PEM.decode()}, True),
        ({"key": "ff" * 32}, False),
        ({"message": "", "signature": PRIVATE.sign(b"").hex()}, True),
    ]
    before = shared.metric("verifications_total", scheme="ed25519")
    items, valid = [GOOD | change for change, _ in changes], [each for _, each in changes]
    assert shared.ask(BATCH, {"items": items}) == (200, {"valid": valid})
    assert [shared.ask(SINGLE, item)[1]["valid"] for item in items[:2]] == valid[:2]
    assert shared.metric("verifications_total", scheme="ed25519") == before + 7


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"key": "00" * 31}, "key must be 32 bytes"),
        ({"key": PRIVATE_PEM.decode()}, "not a valid public key"),
        ({"message": "hello"}, "message must be a string of bytes in hexadecimal"),
        ({"signature": "00" * 65}, "signature must be 64 bytes"),
        ({"curve": "Ed25519"}, "just these keys: key, message, signature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_refused(shared, change, cause):
    for route, body in ((SINGLE, GOOD | change), (BATCH, {"items": [GOOD, GOOD | change]})):
        status, refusal = shared.ask(route, body)
        assert status == 400 and cause in refusal["message"]
    assert refusal["message"].startswith("item 1: ")


def test_the_client_answers_or_refuses_as_a_local_connection(shared, ecc):
    changes = [(0, PUBLIC), (0, PEM), (0, PRIVATE), (0, RAW[::-1]), (1, "text"), (1, b""), (2, b"")]
    with pynq_ecc.remote(shared.url) as board:
        for place, value in changes:
            item = (*ARGUMENTS[:place], value, *ARGUMENTS[place + 1 :])
            assert outcome(board.verify_ed25519, *item) == outcome(ecc.verify_ed25519, *item)
        longest = bytes(500_000)
        assert board.verify_ed25519(RAW, longest, PRIVATE.sign(longest)) is True
        with pytest.raises(pynq_ecc.InvalidInput, match="limit of 500,000 bytes"):
            board.verify_ed25519(RAW, longest + b"!", ARGUMENTS[2])


def test_a_core_that_rejects_everything_gives_no_verdict(emulator, tmp_path):
    broken = tmp_path / "broken"
    setup = (
        f"{NO_RETESTS}; import os; calls = verdicts.Accelerator; real = calls.verify_ed25519; "
        f"calls.verify_ed25519 = lambda *item: real(*item) and not os.path.exists('{broken}')"
    )
    with service(emulator.device, setup=setup, tests_ed25519=True) as board:
        for route, body in ((SINGLE, GOOD), (BATCH, {"items": [GOOD]})):
            broken.touch()
            status, refusal = board.ask(route, body)
            assert (status, refusal["error"]) == (503, "core")
            broken.unlink()
            assert board.ask(SINGLE, GOOD) == (200, {"valid": True})
