"""The released C example and link line, and the shim's settings, messages and counters."""

import re
import subprocess

import pytest

from tests.release import programs, readers
from tests.release.programs import PYNQ_ECC, run

COUNTERS = (
    "calls multiplications cycles bus_words fallbacks software_multiplications "
    "faults denied differences"
)


@pytest.fixture
def absent(tmp_path):
    return str(tmp_path / "absent")


def totals(text):
    """Return the released counters that are not zero. Later ones may follow them."""
    (line,) = re.findall(r"pynq-ecc: totals: (.*)", text)
    counters = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", line)}
    assert list(counters)[:9] == COUNTERS.split()
    return {name: counters[name] for name in COUNTERS.split() if counters[name]}


def test_the_example_runs_as_documented(example):
    command = [PYNQ_ECC, "emulate", "--", "./example"]
    text = run(*command, cwd=example.parent, PYNQ_ECC_POLICY="require")
    assert "the signature is good" in text and "pynq-ecc: using the core at " in text
    counted = totals(text)
    assert counted.keys() == {"calls", "multiplications", "cycles", "bus_words"}
    assert counted["multiplications"] == counted["calls"] + 1 >= 4  # verifying counts two


@pytest.mark.parametrize(
    ("policy", "on_core", "in_software"),
    [("", 2, 0), ("prefer", 2, 0), ("require", 2, 0), ("check", 2, 2), ("off", 0, 2)],
)
def test_each_policy_with_a_core(keys, device, policy, on_core, in_software):
    text = run(keys, stdin="\n\n", PYNQ_ECC_DEVICE=device, PYNQ_ECC_POLICY=policy)
    counted = totals(text)
    assert text.count("key: made") == 2
    assert counted.get("calls", 0) == counted.get("multiplications", 0) == on_core
    assert counted.get("software_multiplications", 0) == in_software
    assert not counted.keys() & {"fallbacks", "faults", "denied", "differences"}


@pytest.mark.parametrize("policy", [None, "prefer", "check"])
def test_software_takes_over_from_a_missing_core(keys, absent, policy):
    setting = {"PYNQ_ECC_POLICY": policy} if policy else {}
    text = run(keys, "log", stdin="\n\n", PYNQ_ECC_DEVICE=absent, **setting)
    assert "start: 0" in text and text.count("key: made") == 2
    assert text.count("[warning] pynq-ecc: the core is not available, ") == 1
    assert totals(text) == {"fallbacks": 2, "software_multiplications": 2, "faults": 1}


def test_require_fails_without_a_core(keys, absent):
    text = run(keys, "log", stdin="\n", PYNQ_ECC_DEVICE=absent, PYNQ_ECC_POLICY="require")
    assert "start: -1" in text and "key: hardware failure" in text
    assert totals(text) == {"faults": 1, "denied": 1}


def test_a_logger_gets_every_line(keys, device):
    lines = run(keys, "log", PYNQ_ECC_DEVICE=device).splitlines()
    assert any(line.startswith("[note] pynq-ecc: using the core at ") for line in lines)
    assert lines[-1].startswith("[note] pynq-ecc: totals: ")
    assert not any(line.startswith("pynq-ecc:") for line in lines)


def test_hardening_costs_cycles(keys, device):
    def cycles(**setting):
        return totals(run(keys, stdin="\n", PYNQ_ECC_DEVICE=device, **setting))["cycles"]

    assert cycles() == cycles(PYNQ_ECC_HARDENED="0") < cycles(PYNQ_ECC_HARDENED="1")


@pytest.mark.parametrize("name", ["PYNQ_ECC_POLICY", "PYNQ_ECC_HARDENED"])
def test_a_bad_setting_is_logged_and_fails_every_operation(keys, device, name):
    text = run(keys, "log", stdin="\n", PYNQ_ECC_DEVICE=device, **{name: "nonsense"})
    assert re.search(rf"\[warning\] .*{name}", text)
    assert "start: -1" in text and "key: hardware failure" in text


def test_the_compact_core_serves_the_example_too(example):
    with programs.emulator(config="compact") as device:
        text = run(example, PYNQ_ECC_DEVICE=device, PYNQ_ECC_POLICY="require")
    assert "the signature is good" in text and totals(text)["multiplications"] >= 4


def test_an_outage_shows_in_info_and_ends_when_the_core_is_back(keys, device, monkeypatch):
    monkeypatch.setenv("PYNQ_ECC_DEVICE", device)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}

    def make_key():
        print(file=program.stdin)
        log = ""
        while not (line := program.stdout.readline()).startswith("key: "):
            assert line, log
            log += line
        return log

    with subprocess.Popen([keys, "log"], **pipes) as program:
        assert "using the core at" in make_key()
        with readers.another_overlay(device):
            assert "the core is not available" in make_key()
        shown = run(PYNQ_ECC, "info").partition(f", pid {program.pid}\n")[2].split("\n\n")[0]
        assert re.search(r"^calls: +1 ", shown, re.M) and re.search(r"^fallbacks: +1 ", shown, re.M)
        assert re.search(r"^last error: +(?!none)\S", shown, re.M)
        assert any("pynq-ecc: the core is back at " in make_key() for _ in range(100_000))
        program.communicate()
