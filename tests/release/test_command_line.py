"""Every released command and flag of `pynq-ecc`. `load` is in test_overlay.py."""

import json
import re
import signal
import subprocess
import sys

import pytest

from tests.release.programs import PYNQ_ECC, run
from tests.release.test_layout import OPERATIONS


def figures(path, quantity):
    return [f for f in json.loads(path.read_text())["figures"] if f["quantity"] == quantity]


def test_the_module_and_the_command_are_the_same():
    text = run(PYNQ_ECC, "--help")
    assert text == run(sys.executable, "-m", "pynq_ecc", "-h")
    assert {"info", "selftest", "bench", "load", "emulate"} <= set(re.findall(r"\w+", text))


@pytest.mark.parametrize(
    ("flags", "backend"),
    [((), "csim"), (("--backend", "csim"), "csim"), (("--backend", "rtl"), "rtl")],
)
def test_info_lists_the_operations(flags, backend):
    text = run(PYNQ_ECC, "info", *flags)
    assert re.search(rf"^backend: +{backend}$", text, re.M)
    for name, (_, curves, _) in OPERATIONS.items():
        for curve in curves if name != "identify" else ():
            assert re.search(rf"^{curve}:.* {name}\b", text, re.M), (curve, name)


@pytest.mark.parametrize("command", ["info", "selftest", "bench"])
def test_a_missing_board_exits_with_1(command):
    assert "pynq-ecc: " in run(PYNQ_ECC, command, "--backend", "board", status=1)


def test_selftest_prints_the_cycles_of_either_mode():
    counts = []
    for flags in ((), ("--backend", "csim", "--hardened")):
        text = run(PYNQ_ECC, "selftest", *flags)
        assert "selftest passed" in text
        cycles = re.search(r"^P-384 +ecdh +([\d,]+) cycles +ok$", text, re.M)[1]
        counts.append(int(cycles.replace(",", "")))
    assert 0 < counts[0] < counts[1]


def test_bench_measures_what_its_flags_choose(tmp_path):
    choice = ["--curve", "P-256", "--operation", "ecdh", "--batch", "2"]
    plain, hardened = tmp_path / "plain.json", tmp_path / "hardened.json"
    text = run(PYNQ_ECC, "bench", "--backend", "rtl", *choice, "-o", plain)
    run(PYNQ_ECC, "bench", "--hardened", *choice, "--output", hardened)
    (fewer,), (more,) = figures(plain, "cycles"), figures(hardened, "cycles")
    assert {"curve": "P-256", "operation": "ecdh"}.items() <= fewer["of"].items()
    assert fewer["value"] < more["value"] and fewer["label"] == "simulated"
    assert "rtl" in text and "OpenSSL" in text and f"{fewer['value']:,}" in text


@pytest.mark.parametrize("flag", [("--batch", "0"), ("--curve", "x"), ("--operation", "x")])
def test_bench_refuses_a_bad_choice(flag):
    assert "pynq-ecc: " in run(PYNQ_ECC, "bench", *flag, status=1)


def test_emulate_serves_the_chosen_core():
    def served(*flags):
        text = run(PYNQ_ECC, "emulate", *flags, "--", PYNQ_ECC, "info")
        backend, bits = re.findall(r"^(?:backend|multiplier): +(\w+)", text, re.M)[:2]
        return backend, int(bits)

    backend, bits = served()
    assert backend == "csim" and served("--engine", "rtl", "--config", "full") == ("rtl", bits)
    backend, fewer_bits = served("--engine", "csim", "--config", "compact")
    assert backend == "csim" and fewer_bits < bits


def test_emulate_returns_the_commands_status():
    assert run(PYNQ_ECC, "emulate", "--", "sh", "-c", "echo ran; exit 7", status=7) == "ran\n"


def test_emulate_passes_signals_on():
    script = "trap 'exit 9' USR1; echo ready; read line"
    command = [PYNQ_ECC, "emulate", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGUSR1)
        assert process.wait(timeout=60) == 9
