"""`pynq-ecc check` on the largest and the slowest files, under a cap on memory and time."""

import os
import resource
import sys

import pytest

from pynq_ecc._files import MIB
from tests.host_patches.openvpn.admission import pki
from tests.host_patches.openvpn.installed import FILES, Case
from tests.host_patches.openvpn.programs import run

IN_A_FOLDER = FILES.replace("ca ca.crt", "capath cas")


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (200 * MIB, 200 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def check(config):
    # With no core to ask, it starts no emulator.
    settings = {"PYNQ_ECC_DEVICE": str(config.parent / "none"), "OPENSSL_CONF": os.devnull}
    command = [sys.executable, "-m", "pynq_ecc", "check", config]
    return run(*command, env=os.environ | settings, preexec_fn=capped)


@pytest.mark.parametrize(
    ("files", "copies", "size", "limit"),
    [
        (1000, 1000, 0, "1,000 certificates"),
        (1000, 0, MIB, "32 MiB"),
        (4000, 0, 0, "4,000 files"),
    ],
)
def test_a_crowded_folder_is_refused_in_one_line(tmp_path, files, copies, size, limit):
    config = Case(files=IN_A_FOLDER).lay_out(tmp_path)
    (tmp_path / "one").write_bytes(((tmp_path / "ca.crt").read_bytes() * copies).ljust(size))
    for number in range(files):
        (tmp_path / "cas" / f"{number:08x}.0").hardlink_to(tmp_path / "one")
    done = check(config)
    assert done.returncode == 1 and not done.stdout
    assert f"the limit of {limit}" in done.stderr and done.stderr.count("\n") == 1


def test_a_crl_past_its_limit(tmp_path):
    (tmp_path / "crl.pem").write_bytes(bytes(16 * MIB + 1))
    assert "limit of 16 MiB" in check(Case("crl-verify crl.pem").lay_out(tmp_path)).stderr


@pytest.mark.slow
def test_the_most_lines_are_tried(tmp_path):
    done = check(Case("mssfix\n" * 140_000).lay_out(tmp_path))
    assert done.returncode == 0 and "Use our OpenVPN" in done.stdout, done.stderr


@pytest.mark.slow
def test_a_key_that_takes_hours_to_open(tmp_path):
    rounds = pki.sequence(pki.der(4, bytes(8)), pki.integer(2**31 - 1))
    derivation = pki.sequence(pki.oid("1.2.840.113549.1.5.12"), rounds)
    cipher = pki.sequence(pki.oid("2.16.840.1.101.3.4.1.2"), pki.der(4, bytes(16)))
    scheme = pki.sequence(pki.oid("1.2.840.113549.1.5.13"), pki.sequence(derivation, cipher))
    config = Case("askpass password").lay_out(tmp_path)
    (tmp_path / "password").write_text("password\n")
    key = pki.pem("ENCRYPTED PRIVATE KEY", pki.sequence(scheme, pki.der(4, bytes(64))))
    (tmp_path / "server.key").write_text(key)
    done = check(config)
    assert "the trial's limits" in done.stdout and "Use the provider" in done.stdout, done.stderr
