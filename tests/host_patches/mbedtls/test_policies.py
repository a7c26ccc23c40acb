"""The environment variables, the log and the live counters."""

import dataclasses
import os
import time

import pytest

from pynq_ecc._device.counters import all_counters, read_counters
from pynq_ecc._spec.counters import COUNTERS
from pynq_ecc._spec.curves import NIST_CURVES, P384
from tests.conformance.relay import get, put_results
from tests.host_patches.mbedtls.programs import (
    HW_ACCEL_FAILED,
    PSA_HARDWARE_FAILURE,
    VERIFY_FAILED,
    Client,
    totals,
)
from tests.host_patches.mbedtls.samples import (
    DIGEST,
    KEY,
    OTHER_KEY,
    X25519_KEY,
    agree,
    times_generator,
    x25519,
)
from tests.host_patches.mbedtls.test_operations import run_every_operation


@pytest.mark.parametrize("policy", [None, "", "prefer", "PREFER"])
def test_prefer_is_the_default_and_names_its_device(core, policy):
    with Client(core.device, policy) as client:
        assert agree(client) is True
        assert client.log == (
            f"pynq-ecc: using the core at {core.device} "
            "(csim emulator; P-384, P-256, Curve25519, RSA), policy prefer\n"
        )
        assert client.stats.calls == 1


def test_off_leaves_the_core_alone(relay):
    with Client(relay.device, "off") as client:
        run_every_operation(client, P384)
        assert client.log == "pynq-ecc: policy off: everything runs in software\n"
        assert (client.stats.software_multiplications, client.stats.fallbacks) == (8, 0)
    assert relay.requests == []


@pytest.mark.parametrize("policy", ["prefer", "check"])
def test_without_a_core_software_takes_over_and_says_so_once(tmp_path, policy):
    missing = tmp_path / "no such %s device"
    with Client(missing, policy) as client:
        run_every_operation(client, P384)
        reason = f"cannot reach the broker at {missing}: No such file or directory"
        assert (
            client.log == f"pynq-ecc: the core is not available, going on in software: {reason}\n"
        )
        stats = client.stats
    assert (stats.fallbacks, stats.software_multiplications, stats.in_use) == (8, 8, False)
    assert stats.last_error == reason
    assert 0 < stats.last_error_time <= time.time()


def test_without_a_core_require_fails_every_operation(tmp_path):
    point = times_generator(KEY)
    with Client(tmp_path / "missing") as client:
        assert client("start") == -1
        assert client.log.startswith("warning pynq-ecc: the core is not available, and policy")
        assert agree(client) == HW_ACCEL_FAILED
        assert client("generate", "P-256", KEY) == HW_ACCEL_FAILED
        assert client("sign", "P-384", KEY, DIGEST) == HW_ACCEL_FAILED
        assert client("verify", "P-384", point, DIGEST, 1, 1) == HW_ACCEL_FAILED
        assert client("muladd", "P-384", 1, point, 1, point) == HW_ACCEL_FAILED
        assert (
            client("psa_agree", "Curve25519", bytes(32), bytes(range(32))) == PSA_HARDWARE_FAILURE
        )
        assert (client.stats.denied, client.stats.software_multiplications) == (6, 0)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        (
            {"policy": "requre"},
            "PYNQ_ECC_POLICY is 'requre'; it must be prefer, require, check or off",
        ),
        ({"policy": "%n" * 500}, "PYNQ_ECC_POLICY is '%n%n"),
        ({"hardened": "maybe"}, "PYNQ_ECC_HARDENED is 'maybe'; it must be 1 or 0"),
        ({"device": "x" * 5000}, "PYNQ_ECC_DEVICE is too long"),
    ],
)
def test_a_bad_value_is_an_error_and_never_quiet_software(core, setting, message):
    with Client(**{"device": core.device, "policy": "prefer"} | setting) as client:
        assert client("start") == -1
        assert message in client.log
        assert agree(client) == HW_ACCEL_FAILED


@pytest.mark.parametrize(
    ("word", "meaning"), [("1", True), ("Yes", True), ("0", False), ("", False)]
)
def test_hardened_takes_the_usual_words(core, word, meaning):
    with Client(core.device, hardened=word) as client:
        assert client("start") == ()
        assert client.log.startswith("info pynq-ecc: using the core")
        assert client.log.endswith(", hardened\n") == meaning


@pytest.mark.parametrize("kind", ["empty", "folder", "pipe"])
def test_a_device_that_is_no_socket_is_named(tmp_path, kind):
    path = tmp_path / kind
    {"empty": path.touch, "folder": path.mkdir, "pipe": lambda: os.mkfifo(path)}[kind]()
    with Client(path) as client:
        assert agree(client) == HW_ACCEL_FAILED
        assert str(path) in client.stats.last_error


def test_check_computes_both_ways_and_is_silent_when_they_agree(core):
    point = times_generator(KEY)
    with Client(core.device, "check") as client:
        for curve in NIST_CURVES:
            run_every_operation(client, curve)
        assert client("ecdh", "Curve25519", X25519_KEY, (9, 0)) == (x25519(X25519_KEY, 9),)
        stats = client.stats
        assert (stats.multiplications, stats.software_multiplications) == (17, 17)
        assert client("muladd", "P-384", 1, point, -1, point) == (1, 1, 0)
        assert client.stats.differences == 0
        assert len(client.log.splitlines()) == 1


def wrong_x(words):
    put_results(words, get(words, "result_x") ^ 2, get(words, "result_y"))


def wrong_y(words):
    put_results(words, get(words, "result_x"), get(words, "result_y") ^ 2)


PEER = times_generator(OTHER_KEY)


@pytest.mark.parametrize(
    ("spoil", "name", "request_"),
    [
        (wrong_y, "a multiplication on P-384", ("mul", "P-384", KEY, PEER)),
        (wrong_x, "a multiplication on Curve25519", ("ecdh", "Curve25519", X25519_KEY, (9, 0))),
        (wrong_x, "ECDH on P-384", ("ecdh", "P-384", KEY, PEER)),
        (wrong_x, "muladd on P-384", ("muladd", "P-384", 2, PEER, 3, PEER)),
        (wrong_y, "signing on P-256", ("sign", "P-256", KEY, DIGEST)),
        (
            lambda words: put_results(words, 5, 1),
            "verification on P-384",
            ("verify", "P-384", PEER, DIGEST, 5, 6),
        ),
    ],
)
def test_check_uses_software_and_logs_a_difference_without_values(relay, spoil, name, request_):
    with Client(relay.device, "check") as client, Client(policy="off") as software:
        client("start")
        relay.spoil = spoil
        expected = software(*request_)
        assert isinstance(expected, tuple) or expected == VERIFY_FAILED
        assert client(*request_) == expected
        assert client.stats.differences == 1
        assert client.log.splitlines()[1:] == [
            f"warning pynq-ecc: the core and software differ in {name}; using software's result"
        ]


def test_the_totals_at_exit_are_the_live_counters_and_leave_nothing_behind(core):
    with Client(core.device) as client:
        run_every_operation(client, P384)
        stats = client.stats
        assert stats in all_counters()
        assert (stats.policy, stats.in_use, stats.last_error) == ("require", True, "")
        assert stats.device.startswith(core.device)
        live = {name: dataclasses.asdict(stats)[name] for name in COUNTERS}
        assert totals(client.finish()) == live
    assert read_counters(client.process.pid) is None
    assert read_counters(os.getpid()) is None
