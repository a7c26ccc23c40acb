"""RSA through the shim: each policy, what stays in software, and whom a failed check blames."""

from dataclasses import replace

import pytest

from pynq_ecc._spec import layout
from pynq_ecc._spec.layout import Status
from pynq_ecc._spec.rsa import limb_sum
from tests.conformance.relay import get, put
from tests.host_patches.mbedtls.programs import HW_ACCEL_FAILED, RsaClient, totals
from tests.pynq_driver.rsa_samples import key_of, power, root, value_for

KEY = key_of(512)
VALUE = value_for(KEY)
# mbedTLS's codes: its check of a private result, and each operation's for a value of n or more.
VERIFY_FAILED, PUBLIC_RANGE, PRIVATE_RANGE = -0x4380, -0x4284, -0x4304


def both(client, key=KEY):
    """Run both operations, and return whether they are right, or else what came of them."""
    value = value_for(key)
    results = client("private", key, value), client("public", key, value)
    return results == ((root(key, value),), (power(key, value),)) or results


def split(client):
    return client.stats.rsa_operations, client.stats.software_rsa_operations


@pytest.mark.parametrize(
    ("policy", "counted"),
    [("prefer", (2, 0)), ("require", (2, 0)), ("check", (2, 2)), ("off", (0, 2))],
)
def test_each_policy_with_a_core(core, policy, counted):
    with RsaClient(core.device, policy) as client:
        assert both(client) is True and split(client) == counted
        stats = client.stats
        assert (stats.calls, stats.multiplications, stats.differences) == (counted[0], 0, 0)
        logged = totals(client.finish())
    assert (logged["rsa_operations"], logged["software_rsa_operations"]) == counted


@pytest.mark.parametrize(
    ("policy", "outcome", "counted", "denied"),
    [
        ("prefer", True, (0, 2), 0),
        ("check", True, (0, 2), 0),
        ("require", (HW_ACCEL_FAILED, HW_ACCEL_FAILED), (0, 0), 2),
    ],
)
def test_each_policy_without_one(tmp_path, policy, outcome, counted, denied):
    with RsaClient(tmp_path / "missing", policy) as client:
        assert (both(client), split(client), client.stats.denied) == (outcome, counted, denied)


@pytest.mark.parametrize("hardened", [None, 0, 1])
def test_the_private_operation_is_blinded_in_every_mode(relay, hardened):
    with RsaClient(relay.device, hardened=hardened) as client:
        assert both(client) is True
    assert [word >> layout.HARDENED_SHIFT for word in relay.commands()[1:]] == [1, 0]


def unreduced(**changes):
    return replace(KEY, **{name: getattr(KEY, name) + more for name, more in changes.items()})


@pytest.mark.parametrize(
    ("key", "counted"),
    [
        (key_of(511, 512), (0, 2)),
        (key_of(2048, 2049), (0, 2)),
        (key_of(512, 512, 2**64 + 13), (0, 2)),
        (key_of(2241, 255), (1, 1)),
        (unreduced(qinv=KEY.p), (1, 1)),
        (unreduced(dp=2 * (KEY.p - 1)), (1, 1)),
        (unreduced(dq=(KEY.q - 1) << 4000), (1, 1)),
    ],
    ids=["1,023 bits", "4,097 bits", "a long e", "a long p", "qinv", "dp", "a long dq"],
)
def test_what_the_core_cannot_take_runs_in_software(core, key, counted):
    with RsaClient(core.device) as client:
        assert both(client, key) is True and split(client) == counted


def test_a_value_out_of_range_gets_mbedtlss_error_and_counts_as_nothing(core):
    with RsaClient(core.device) as client:
        assert client("public", KEY, KEY.public.n) == PUBLIC_RANGE
        assert client("private", KEY, KEY.public.n) == PRIVATE_RANGE
        assert split(client) == (0, 0) and client.stats.faults == 0


def test_a_damaged_key_gets_mbedtlss_error_and_the_core_stays_in_use(core):
    with RsaClient(core.device) as client:
        assert client("private", replace(KEY, dp=KEY.dp ^ 2), VALUE) == VERIFY_FAILED
        assert client.stats.faults == 0 and client.stats.in_use


@pytest.mark.parametrize("policy", ["prefer", "require"])
def test_a_failed_check_with_a_sound_key_is_a_fault(relay, policy):
    with RsaClient(relay.device, policy) as client:
        client("public", KEY, VALUE)
        relay.spoil = lambda words: put(words, "status", Status.RESULT_FAULT)
        expected = HW_ACCEL_FAILED if policy == "require" else (root(KEY, VALUE),)
        assert client("private", KEY, VALUE) == expected
        assert client.stats.faults == 1 and not client.stats.in_use
        assert client.stats.last_error == "the core's RSA result failed its own check"


@pytest.mark.parametrize(("operation", "answer"), [("private", root), ("public", power)])
def test_check_uses_software_and_logs_a_difference_without_values(relay, operation, answer):
    def lie(words):
        wrong = get(words, layout.RSA_RESULT.name) ^ 1 << 1000
        put(words, layout.RSA_RESULT.name, wrong)
        put(words, "result_sum", limb_sum([wrong]))

    with RsaClient(relay.device, "check") as client:
        client("public", KEY, VALUE)
        relay.spoil = lie
        assert client(operation, KEY, VALUE) == (answer(KEY, VALUE),)
        assert client.log.splitlines()[1:] == [
            f"pynq-ecc: the core and software differ in a {operation} operation on RSA; "
            "using software's result"
        ]
