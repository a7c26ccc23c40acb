"""Every operation against OpenSSL's own, under the policies, the sanitizers and valgrind."""

import os
import re
import shutil

import pytest

from flow.support.archive import debian_mirror, unpack_package
from flow.support.running import run
from host_patches.openssl import build as provider
from host_patches.toolchains import TARGETS
from pynq_ecc._device.emulator import Emulator
from tests.host_patches.openssl import programs
from tests.host_patches.openssl.programs import (
    CURVES,
    FOR_VALGRIND,
    RSA_OPERATIONS,
    SANITIZED,
    execute,
    rsa_split,
    rsa_step,
    sanitized,
    split,
    workout,
)
from tests.host_patches.openvpn.programs import QEMU

WITH_ECDSA, EXCHANGE_ONLY = 8, 3
ALL = 2 * WITH_ECDSA + EXCHANGE_ONLY
REPORTED = 99
KEY_WORD = "call.in.scalar.word[1]"
SLOW = pytest.mark.slow


@pytest.fixture
def everything(tmp_path):
    return [*CURVES, rsa_step(tmp_path)]


def assert_all_on_the_core(done):
    assert (split(done), rsa_split(done)) == ((ALL, 0), (RSA_OPERATIONS, 0))


@pytest.mark.parametrize(
    ("policy", "on_core", "in_software"),
    [("prefer", ALL, 0), ("require", ALL, 0), ("check", ALL, ALL), ("off", 0, ALL)],
)
def test_policies_with_a_core(core, policy, on_core, in_software):
    done = sanitized(CURVES, core, policy)
    assert split(done) == (on_core, in_software)
    assert (done.counters["differences"], done.counters["fallbacks"]) == (0, 0)


@pytest.mark.parametrize("policy", ["prefer", "check"])
def test_without_a_core_the_lenient_policies_say_so_once(policy):
    done = sanitized(CURVES, None, policy)
    assert split(done) == (0, ALL)
    assert done.counters["fallbacks"] == ALL
    assert done.log.count("going on in software") == 1


def test_hardened_mode_reaches_the_core(core):
    default, hardened = (sanitized(CURVES, core, hardened=mode) for mode in (0, 1))
    assert split(hardened) == (ALL, 0)
    assert hardened.counters["cycles"] > default.counters["cycles"]


def test_other_curves_work_in_software_under_any_policy():
    done = sanitized(["P-521", "secp256k1", "brainpoolP384r1", "X448"], None)
    assert split(done) == (0, 3 * WITH_ECDSA)
    assert done.counters["fallbacks"] == 0


def test_the_compact_core_takes_what_it_can():
    with Emulator("csim", "compact") as compact:
        on_core, in_software = split(sanitized(CURVES, compact))
    assert on_core >= EXCHANGE_ONLY
    assert on_core + in_software == ALL


@pytest.mark.parametrize(("step", "rounds"), [("threads", 4), ("fork", 2), ("reload", 2)])
def test_one_core_serves_the_whole_process(core, step, rounds):
    assert split(sanitized([step, "X25519"], core)) == ((rounds + 1) * EXCHANGE_ONLY, 0)


@pytest.mark.skipif(os.geteuid() != 0, reason="a chroot needs root")
def test_it_outlasts_a_chroot_and_a_change_of_user(core, tmp_path):
    done = execute([workout(), f"jail={tmp_path}", *CURVES, "fork"], core)
    assert split(done) == (ALL + 2 * EXCHANGE_ONLY, 0)


def test_the_sanitizers_report_a_planted_leak(core, tmp_path):
    config = programs.with_defect(
        "sanitized", SANITIZED, "generation.c", "  free(self);\n", "", tmp_path
    )
    assert "LeakSanitizer" in sanitized(["X25519"], core, config=config).log


def under_valgrind(steps, core, config, **settings):
    valgrind = ["valgrind", "--quiet", f"--error-exitcode={REPORTED}"]
    return execute([*valgrind, workout(), *steps], core, config=config, **settings)


@pytest.mark.parametrize("hardened", [0, pytest.param(1, marks=SLOW)])
def test_nothing_depends_on_a_secret(core, everything, hardened):
    config = programs.variant("valgrind", FOR_VALGRIND)
    assert_all_on_the_core(under_valgrind(everything, core, config, hardened=hardened))


@pytest.mark.parametrize(
    ("step", "file", "line", "secret"),
    [
        ("P-256", "convert.c", "  return fits;\n", "number->word[1]"),
        pytest.param("P-256", "convert.c", "  return drawn;\n", "scalar->word[1]", marks=SLOW),
        pytest.param("X25519", "x25519.c", "  call.in.x.word[0] =", KEY_WORD, marks=SLOW),
        pytest.param(None, "rsa_method.c", "  return taken;\n", "bytes[1]", marks=SLOW),
    ],
)
def test_a_planted_branch_on_a_secret_is_reported(core, tmp_path, step, file, line, secret):
    defect = f"static volatile int odd; if ({secret} & 1) odd++;\n{line}"
    config = programs.with_defect("valgrind", FOR_VALGRIND, file, line, defect, tmp_path)
    done = under_valgrind([step or rsa_step(tmp_path)], core, config)
    assert done.returncode == REPORTED
    assert "Conditional jump" in done.log


@pytest.mark.parametrize(
    ("target", "triple"), [("armhf", "arm-linux-gnueabihf"), ("arm64", "aarch64-linux-gnu")]
)
def test_arm_builds_under_qemu(core, everything, target, triple):
    root = unpack_package("libssl-dev", target, with_dependencies=True)
    libraries = root / "usr/lib" / triple
    flags = (*provider.openssl_in(root, triple), "-Wl,--allow-shlib-undefined")
    command = [*QEMU[target], "-E", f"LD_LIBRARY_PATH={libraries}", workout(target, flags, target)]
    assert_all_on_the_core(execute([*command, *everything], core, config=provider.config(target)))


@pytest.mark.skipif(debian_mirror() is None, reason="it comes from Debian 13's archive")
@pytest.mark.parametrize("built_for", ["this machine's", "3.5"])
def test_with_openssl_3_5(core, everything, built_for):
    root = programs.debian_13("libssl-dev")
    config = programs.CONFIG
    if built_for == "3.5":
        flags = (*provider.openssl_in(root, programs.TRIPLE), "-Wl,--allow-shlib-undefined")
        config = programs.variant("openssl-3.5", flags)
    steps = [*everything, "RSA-PSS", "reload"]
    done = execute([*programs.loader_of(root), workout(), *steps], core, config=config)
    assert split(done) == (ALL + 2 * EXCHANGE_ONLY, 0)
    assert rsa_split(done) == (RSA_OPERATIONS + 3, 0)
    assert done.stdout.startswith(b"3.5.")


def test_the_config_names_a_module_in_any_folder(core, tmp_path):
    folder = tmp_path / 'the "user\'s" $HOME #1 \\n ${x} é'
    folder.mkdir()
    config = programs.config_for(folder / "pynq_ecc.so")
    assert execute([workout(), "X25519"], core, config=config).returncode == 1
    shutil.copy(provider.module("native"), folder)
    assert split(execute([workout(), "X25519"], core, config=config)) == (EXCHANGE_ONLY, 0)


def test_it_exports_one_symbol_and_stays_loaded():
    module = provider.module("native")
    assert run(["nm", "-Dj", "--defined-only", module]).split() == ["OSSL_provider_init"]
    assert "NODELETE" in run(["readelf", "--dynamic", module])


@pytest.mark.parametrize("target", TARGETS)
def test_it_needs_nothing_that_openssl_3_0_2_lacks(target):
    """PYNQ's images have that release, and would skip such a module without a word."""
    versions = re.findall(rb"OPENSSL_3[\d.]+", provider.module(target).read_bytes())
    assert set(versions) == {b"OPENSSL_3.0.0"}
