"""Valgrind finds no branch and no index on a secret, and does find planted ones."""

import subprocess

import pytest

from host_patches.lib import build as library
from host_patches.mbedtls import build as mbedtls
from tests.host_patches.mbedtls import programs
from tests.pynq_driver.rsa_samples import key_of

FLAGS = ("-g", "-DPYNQ_ECC_VALGRIND")  # on top of the flags of the real build
REPORTED = 99
KEY = key_of(512)
RSA_KEY = [f"{part:x}" for part in (*KEY.public, KEY.p, KEY.q, KEY.dp, KEY.dq, KEY.qinv)]


def under_valgrind(program, core, hardened):
    return subprocess.run(
        ["valgrind", "--quiet", f"--error-exitcode={REPORTED}", program, *RSA_KEY],
        env=programs.environment(device=core.device, policy="require", hardened=hardened),
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("hardened", [0, 1])
def test_nothing_depends_on_a_secret(core, hardened):
    done = under_valgrind(programs.build("secrets", "valgrind", FLAGS), core, hardened)
    assert done.returncode == 0, done.stderr
    totals = programs.totals(done.stderr)
    assert (totals["calls"], totals["rsa_operations"]) == (14, 2)


@pytest.mark.parametrize(
    ("source", "line", "defect", "report"),
    [
        (
            mbedtls.SHIM / "convert.c",
            "  uint64_t excess = 0;\n",
            "static volatile int odd; if (number->word[0] & 1) odd++;",
            "Conditional jump",
        ),
        (
            library.PROTOCOL / "exchange.c",
            "  pynq_ecc_accumulate(&sum, &call->y);\n",
            "static volatile char seen[256]; seen[sum.word[0] & 255] = 1;",
            "Use of uninitialised value",
        ),
        (
            library.LIBRARY / "rsa_offload.c",
            "  COPY_IN(parts->dq, key->dq);\n",
            "static volatile unsigned bits; bits = bit_length(&parts->dq);",
            "Conditional jump",
        ),
    ],
    ids=["a branch on a key", "an index on a result", "the length of an RSA exponent"],
)
def test_a_planted_defect_is_reported(core, tmp_path, source, line, defect, report):
    leaky = programs.build_with_defect(
        "secrets", "valgrind", FLAGS, source, line, f"{line}{defect}\n", tmp_path
    )
    done = under_valgrind(leaky, core, hardened=0)
    assert done.returncode == REPORTED
    assert report in done.stderr
