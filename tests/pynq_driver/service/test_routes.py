"""The service's answers, to plain HTTP."""

import json
import re
import subprocess

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils
from hypothesis import given, settings
from hypothesis import strategies as st

from pynq_ecc.__main__ import main
from tests.pynq_driver.service.services import (
    BATCH,
    PAGE,
    SINGLE,
    answer,
    batch,
    signed,
    single,
    verdicts,
)
from tests.pynq_driver.test_monitoring import promtool

__all__ = ["promtool"]

GOOD, FORGED = signed(2)
PEM, DER = serialization.Encoding.PEM, serialization.Encoding.DER
KEY_INFO = serialization.PublicFormat.SubjectPublicKeyInfo
PRIVATE = ec.derive_private_key(5, ec.SECP256R1()).private_bytes(
    PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)


def test_verdicts_are_openssls(shared, curve):
    samples = signed(12, curve)
    assert shared.ask(BATCH, batch(samples, curve)) == (200, {"valid": verdicts(samples)})
    for sample in samples[:2]:
        assert shared.ask(SINGLE, single(sample, curve)) == (200, {"valid": sample.valid})
    assert shared.ask(BATCH, batch([], curve)) == (200, {"valid": []})


def test_the_manuals_recipe_checks_what_sign_wrote(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recipe = re.search(r"(jq -n .*?)```", PAGE, re.S)[1].replace(
        "http://127.0.0.1:8384", shared.url
    )
    (tmp_path / "file").write_text("firmware")
    assert main(["keygen", "key.pem"]) == 0
    assert main(re.search(r"`pynq-ecc (sign .*?)`", PAGE)[1].split()) == 0
    monkeypatch.setenv("no_proxy", "*")
    for valid in (True, False):
        assert json.loads(subprocess.check_output(["sh", "-ec", recipe])) == {"valid": valid}
        (tmp_path / "file").write_text("other firmware")


def test_every_form_of_a_key_and_a_signature(shared):
    point, (r, s) = GOOD.key.public_numbers(), utils.decode_dss_signature(GOOD.signature)
    compressed = (serialization.Encoding.X962, serialization.PublicFormat.CompressedPoint)
    forms = [
        {"key": GOOD.key.public_bytes(PEM, KEY_INFO).decode()},
        {"key": GOOD.key.public_bytes(DER, KEY_INFO).hex()},
        {"key": GOOD.key.public_bytes(*compressed).hex().upper()},
        {"key": [f"{point.x:x}", hex(point.y)]},
        {"signature": [f"{r:x}", f"{s:x}"]},
        {"signature": f"{r:064x}\n{s:064x}\n"},
        {"signature": ["0", f"{s:x}"]},
        {"signature": [f"{r:x}", "f" * 999]},
    ]
    request = {"curve": "prime256v1", "items": [GOOD.item | form for form in forms]}
    assert shared.ask(BATCH, request) == (200, {"valid": [True] * 6 + [False] * 2})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it(shared, encoding):
    body = json.dumps(single(GOOD), indent=1).replace("\n", "\r\n").encode(encoding)
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # curl's default
    assert shared.ask(SINGLE, body, form) == (200, {"valid": True})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"key": PRIVATE.decode()}, "not a valid public key"),
        ({"d": "05"}, "just these keys"),
        ({"key": ["1", "2"]}, "not on the curve P-256"),
        ({"key": signed(1, "P-384")[0].item["key"]}, "is on P-384"),
        ({"key": [1, 2]}, "key as a list must be two strings"),
        ({"digest": "3q2+7w=="}, "digest must be a string of bytes in hexadecimal"),
        ({"digest": None}, "digest must be"),
        ({"digest": ""}, "digest is empty"),
        ({"digest": "00" * 40}, "a length that no hash has"),
        ({"digest": (b"0f" * 32).hex()}, "hexadecimal text"),
        ({"digest": "00" * 65}, "longer than any hash"),
        ({"signature": "3006"}, "not a DER sequence"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_refused_with_its_cause_and_no_verdict(shared, change, cause):
    items = [GOOD.item, GOOD.item | change]
    for route, body in (
        (SINGLE, single(GOOD) | change),
        (BATCH, {"curve": "P-256", "items": items}),
    ):
        status, refusal = shared.ask(route, body)
        assert (status, refusal["error"]) == (400, "invalid-input")
        assert cause in refusal["message"] and "valid" not in refusal
    assert refusal["message"].startswith("item 1: ")
    assert PRIVATE.decode().splitlines()[1] not in refusal["message"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not JSON"),
        (b'{"curve": ', "not JSON (at character 10)"),
        (b"[" * 100_000, "not JSON"),
        (b"\xff\x00\xfe", "not JSON"),
        (b"[]", "just these keys: curve, items"),
        (b'{"curve": "P-521", "items": []}', "choose from P-384, P-256"),
        (b'{"curve": "P-256", "items": {}}', "items must be a list"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_body(shared, body, cause):
    status, refusal = shared.ask(BATCH, body)
    assert status == 400 and cause in refusal["message"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.binary().map(bytes.hex),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=150)
@given(st.sampled_from(list(single(FORGED))), VALUES)
def test_no_value_makes_a_forgery_valid_or_the_service_fail(shared, key, value):
    status, document = shared.ask(SINGLE, single(FORGED) | {key: value})
    assert status == 400 or (status, document) == (200, {"valid": False})


def test_other_routes_and_methods(shared):
    status, refusal = shared.ask("/v2/ecdsa/verify", single(GOOD))
    assert status == 404 and SINGLE in refusal["message"]
    assert shared.ask("/v1/ecdsa/sign", single(GOOD))[0] == 404
    assert shared.ask(SINGLE) == (405, {"error": "method", "message": f"{SINGLE} takes POST"})
    assert shared.ask("/health") == (200, {"healthy": True})
    for route, status in (("/health", 200), (SINGLE, 405)):
        connection = shared.connection()
        connection.request("HEAD", route)
        assert connection.getresponse().status == status
        connection.close()


def test_a_connection_serves_again_after_a_refusal(shared):
    connection = shared.send("/nowhere", b" " * 500_000)
    assert connection.getresponse().read() and connection.sock
    connection.request("POST", SINGLE, iter([json.dumps(single(GOOD)).encode()]))
    assert answer(connection) == (200, {"valid": True})


def test_the_metrics_count_and_promtool_accepts_them(shared, promtool):
    def counts():
        return [
            shared.metric("verifications_total", scheme="ecdsa", valid="true"),
            shared.metric("verifications_total", scheme="ecdsa", valid="false"),
            shared.metric("requests_total", route=BATCH, code="200"),
            shared.metric("requests_total", route="other", code="404"),
            shared.metric("request_seconds_count"),
        ]

    before = counts()
    shared.ask(BATCH, batch([GOOD, FORGED, GOOD]))
    shared.ask("/a-label-of-my-own")
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [2, 1, 1, 1, 1]
    assert shared.metric("core_up") == 1
    text = shared.ask("/metrics")[1]
    assert "my-own" not in text
    checked = promtool("check", "metrics", input=text)
    assert checked.returncode == 0, checked.stderr
    for line in text.splitlines():
        if line.startswith("# TYPE pynq_ecc_service_") and "_created" not in line:
            assert f"`{line.split()[2].removeprefix('pynq_ecc_service_')}`" in PAGE
