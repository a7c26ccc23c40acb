"""RSA through the provider: its policies, its odd keys, and a faulty core."""

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from pynq_ecc._device.emulator import Emulator
from tests.host_patches.openssl import programs
from tests.host_patches.openssl.programs import (
    RSA_OPERATIONS,
    execute,
    rsa_key,
    rsa_split,
    rsa_step,
    sanitized,
)

ALL, PRIVATE = RSA_OPERATIONS, 3
TEXT = b"a text"
SIGN = "dgst -sign key.der text"
VERIFY = "dgst -prverify key.der -signature signature text"


def signature():
    return rsa_key().sign(TEXT, padding.PKCS1v15(), hashes.SHA256())


@pytest.fixture(autouse=True)
def step(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_bytes(TEXT)
    (tmp_path / "signature").write_bytes(signature())
    return rsa_step(tmp_path)


def openssl(command, core, policy="require", config=programs.CONFIG):
    return execute(["openssl", *command.split()], core, policy, config)


@pytest.mark.parametrize(
    ("policy", "on_core", "in_software"),
    [("require", ALL, 0), ("check", ALL, ALL), ("off", 0, ALL)],
)
def test_policies_with_a_core(core, step, policy, on_core, in_software):
    done = sanitized([step], core, policy)
    assert rsa_split(done) == (on_core, in_software)
    assert done.counters["differences"] == 0


def test_software_stands_in_for_a_missing_or_compact_core(step):
    assert rsa_split(sanitized([step], None, "prefer")) == (0, ALL)
    with Emulator("csim", "compact") as compact:
        assert rsa_split(sanitized([step], compact)) == (0, ALL)


@pytest.mark.parametrize("command", [SIGN, VERIFY])
def test_without_a_core_require_fails_and_says_why(command):
    done = openssl(command, None)
    assert done.returncode == 1
    assert "the policy forbids software: " in done.log
    assert (done.counters["denied"], done.counters["software_rsa_operations"]) == (1, 0)


def test_new_keys_use_the_core(core):
    assert rsa_split(sanitized(["RSA", "RSA-PSS"], core)) == (ALL + 3, 0)


@pytest.mark.parametrize(
    ("options", "on_core"),
    [
        ("bits:1031", ALL),
        ("bits:2048 pubexp:3", ALL),
        ("bits:2048 primes:3", ALL - PRIVATE),
        ("bits:2048 pubexp:0x10000000000000001", 0),
        ("bits:768", 0),
        pytest.param("bits:4096", ALL, marks=pytest.mark.slow),
        pytest.param("bits:4160", 0, marks=pytest.mark.slow),
    ],
)
def test_a_key_that_the_core_cannot_take_still_works(core, step, options, on_core):
    words = " ".join(f"-pkeyopt rsa_keygen_{option}" for option in options.split())
    made = openssl(f"genpkey -algorithm RSA {words} -outform DER -out key.der", core)
    assert made.returncode == 0, made.log
    assert rsa_split(sanitized([step], core)) == (on_core, ALL - on_core)


def test_a_key_whose_parts_disagree_is_no_fault_of_the_cores(core, tmp_path):
    good = rsa_key().private_numbers()
    parts = (good.p, good.q, good.d, good.dmp1 ^ 2, good.dmq1, good.iqmp, good.public_numbers)
    key = rsa.RSAPrivateNumbers(*parts).private_key(unsafe_skip_rsa_key_validation=True)
    rsa_step(tmp_path, key)
    done = openssl(SIGN, core)
    assert done.stdout == signature()
    assert (rsa_split(done), done.counters["faults"]) == ((0, 1), 0)


@pytest.mark.parametrize("wrong", [b"\xff" * 256, bytes(256), b"\1" * 255, b""])
def test_a_malformed_signature_is_only_a_bad_one(core, tmp_path, wrong):
    (tmp_path / "signature").write_bytes(wrong)
    done = openssl(VERIFY, core)
    assert done.returncode == 1
    assert (done.counters["faults"], done.counters["software_rsa_operations"]) == (0, 0)


def test_other_paddings_are_counted_as_softwares(core):
    sealed = openssl("pkeyutl -encrypt -inkey key.der -in text", core)
    assert rsa_key().decrypt(sealed.stdout, padding.PKCS1v15()) == TEXT
    assert rsa_split(sealed) == (0, 1)


def test_another_providers_digest_can_still_be_signed(core, tmp_path):
    config = tmp_path / "with-legacy.cnf"
    config.write_text(programs.CONFIG.read_text() + programs.WITH_LEGACY)
    command = "dgst -md4 -sign key.der text"
    assert openssl(command, core).returncode == 1
    done = openssl(command, core, config=config)
    assert rsa_split(done) == (1, 0)
    assert rsa_key().public_key().recover_data_from_signature(done.stdout, padding.PKCS1v15(), None)


def with_verdict(tmp_path, change):
    """Return the config of a provider to which the library says something else."""
    line = "  PYNQ_ECC_WIPE(bytes);\n"
    return programs.with_defect(
        "valgrind", programs.FOR_VALGRIND, "rsa_method.c", line, line + change, tmp_path
    )


def test_check_notices_a_wrong_result_and_does_not_use_it(core, tmp_path):
    config = with_verdict(tmp_path, "result[255] ^= 1;")
    signed, verified = (openssl(command, core, "check", config) for command in (SIGN, VERIFY))
    assert (signed.stdout, verified.stdout) == (signature(), b"Verified OK\n")
    assert "differ in a private operation" in signed.log
    assert "differ in a public operation" in verified.log


def test_refusing_a_sound_key_is_a_fault(core, tmp_path):
    config = with_verdict(tmp_path, "decision = PYNQ_ECC_BAD_INPUT;")
    lenient, strict = (openssl(SIGN, core, policy, config) for policy in ("prefer", "require"))
    assert (lenient.stdout, lenient.counters["faults"]) == (signature(), 1)
    assert (strict.returncode, strict.counters["denied"]) == (1, 1)
