"""OpenSSL's own EVP tests, built from Debian's source package, through the provider."""

import functools
import os
import re
import shutil

import pytest

from flow.support import archive
from flow.support.running import run
from flow.support.steps import Stamp, exclusive
from host_patches import sources
from host_patches.toolchains import toolchain
from tests.host_patches.openssl import programs
from tests.host_patches.openssl.programs import OUTPUT, SANITIZED, WITH_LEGACY, execute

OPENSSL = sources.Project(
    "openssl",
    {"3.0.20": "c80a01dfc70ece4dc21168932c37739042d404d46ccc81a5986dd75314ecda6f"},
    ".tar.gz",
    "https://github.com/openssl/openssl/releases/download/openssl-{}/",
)
FOLDER = OUTPUT / "evp"
UTILITIES = (
    "basic_output output driver tests cb stanza format_output main testutil_init "
    "options provider apps_shims random"
)
# Each file's cases, and the calls that they bring the two engines.
FILES = {
    "pkey_ecdsa": (16, 9),
    "pkey_ecx": (77, 9),
    "pkey_ecc": (442, 6),
    "pkey_ecdh": (305, 14),
    "pkey_kas": (750, 50),
    "pkey_mismatch": (5, 0),
    "pkey_sm2": (10, 0),
    "pkey_brainpool": (124, 0),
    "pkey_rsa": (62, 57),
    "pkey_rsa_common": (149, 190),
    "ciph_aes_common": (164, 36),
    "ciph_chacha": (27, 30),
}
QUICK = (
    "pkey_ecdsa",
    "pkey_ecx",
    "pkey_ecdh",
    "pkey_mismatch",
    "pkey_sm2",
    "pkey_rsa",
    "ciph_chacha",
)
SLOW = pytest.mark.slow


@functools.cache
def evp_test():
    """Return the folder with the program, which uses the system's library."""
    with exclusive(FOLDER):
        tarball, version = sources.fetch(OPENSSL, None, sources.DOWNLOADS, archive.debian_mirror)
        stamp, tree = Stamp(FOLDER / "stamp", version, UTILITIES), FOLDER / "source"
        if stamp.is_stale():
            shutil.rmtree(tree, ignore_errors=True)
            tree.mkdir()
            wanted = ["*/test/evp_test.c", "*/test/testutil*", "*/test/recipes/30-test_evp_data"]
            wanted += ["*/apps/include", "*/apps/lib/opt.c", "*/include/[ci]*", "*/e_os.h"]
            run(["tar", "-xf", tarball, "--strip-components=1", "--wildcards", *wanted], tree)
            files = [tree / "test/evp_test.c", tree / "apps/lib/opt.c"]
            files += [tree / f"test/testutil/{name}.c" for name in UTILITIES.split()]
            flags = [
                "-O0",
                "-w",
                *(f"-I{tree / name}" for name in (".", "include", "apps/include")),
            ]
            objects = toolchain("native").compile(files, flags, FOLDER / "objects")
            run(["gcc", *objects, *SANITIZED, "-no-pie", "-lcrypto", "-o", FOLDER / "sanitized"])
            stamp.save()
    return FOLDER


def run_file(name, core, tmp_path, provider_config):
    config = tmp_path / "with-legacy.cnf"
    config.write_text(provider_config.read_text() + WITH_LEGACY)
    cases = evp_test() / f"source/test/recipes/30-test_evp_data/evp{name}.txt"
    command = [evp_test() / "sanitized", "-config", config, cases]
    done = execute(command, core, config=os.devnull)
    done.output = done.stdout.decode() + done.log
    return done


def assert_passed(done, name):
    cases, calls = FILES[name]
    assert done.returncode == 0, done.output
    assert f"Completed {cases} tests with 0 errors" in done.output
    assert (done.counters["calls"] + done.counters["packets"], done.counters["faults"]) == (
        calls,
        0,
    )


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name in QUICK else SLOW) for name in FILES]
)
def test_a_file_of_cases_passes(core, tmp_path, name):
    config = programs.variant("sanitized", SANITIZED)
    assert_passed(run_file(name, core, tmp_path, config), name)


@SLOW
def test_a_planted_defect_fails_them(core, tmp_path):
    good, bad = "[curve->bytes - 1 - i]", "[i]"
    config = programs.with_defect("sanitized", SANITIZED, "convert.c", good, bad, tmp_path)
    done = run_file("pkey_ecdh", core, tmp_path, config)
    assert done.returncode == 1
    assert re.search(r"Completed \d+ tests with [1-9]\d* errors", done.output)
