"""`pynq-ecc check`. test_configs.py holds its verdicts against the running servers."""

import os
import re
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, PrivateFormat

from pynq_ecc.__main__ import main
from pynq_ecc._bench.results import load_shipped
from pynq_ecc._check import verdict
from pynq_ecc._check.config import MOST_BYTES
from pynq_ecc._check.hardware import Hardware
from pynq_ecc._device.emulator import Emulator
from tests.host_patches.openvpn.installed import (
    CASES,
    CONSTRAINTS,
    PEM,
    TLS12,
    Case,
    certificate,
    key_of,
)
from tests.host_patches.openvpn.programs import openvpn, run

EVERYTHING = Hardware("all", {"P-256", "P-384", "X25519", "RSA"}, has_engine=True)
SECRET = "hunter2hunter2hunter2"


@pytest.fixture
def check(core, capsys):
    def checked(path):
        status = main(["check", str(path)])
        return status, "".join(capsys.readouterr())

    return checked


def inlined(config):
    def block(line):
        return f"<{line[1]}>\n{(config.parent / line[2]).read_text()}</{line[1]}>"

    return re.sub(r"(?m)^(ca|cert|key) (.*)", block, config.read_text())


@pytest.mark.parametrize("name", CASES)
def test_it_refuses_what_our_build_does(check, tmp_path, name):
    refusal = CASES[name].refusal
    status, text = check(CASES[name].lay_out(tmp_path))
    assert status == bool(refusal)
    if refusal:
        assert refusal in text and "Use the provider" in text


def test_the_gain_is_the_saved_runs(check, tmp_path):
    of = {"system": "core", "certificates": "P-384", "tls": "1.2"}
    gain = load_shipped().value("handshake_speedup_over_stock", **of)
    text = check(Case(f"tls-groups P-384\n{TLS12}", keys="P-384").lay_out(tmp_path))[1]
    assert re.search(rf"stock's speed +{gain:.3g} ", text) and "Modelled" in text


@pytest.mark.parametrize(
    ("case", "changes", "choice"),
    [
        (Case(), {}, "core"),
        (Case(), {"has_engine": False}, "provider"),
        (Case("data-ciphers AES-256-CBC"), {}, "provider"),
        (Case("tls-groups P-521"), {}, "provider"),
        (Case(keys="RSA-2048"), {}, "core"),
        (Case(keys="RSA-2048"), {"kinds": {"X25519"}}, "provider"),
        (Case("tls-groups P-521\ndata-ciphers AES-256-CBC", keys="Ed25519"), {}, None),
    ],
)
def test_the_choice_follows_the_hardware(tmp_path, case, changes, choice):
    hardware = replace(EVERYTHING, **changes)
    chosen = verdict.judge(str(case.lay_out(tmp_path)), hardware, load_shipped()).choice
    assert (chosen and chosen.system) == choice


def test_the_compact_core_is_asked_and_a_missing_one_is_assumed(check, tmp_path, monkeypatch):
    config = Case(keys="P-384").lay_out(tmp_path)
    with Emulator("csim", "compact") as compact:
        monkeypatch.setenv("PYNQ_ECC_DEVICE", compact.device)
        text = check(config)[1]
    assert re.search(r"X25519 +software", text) and re.search(r"Signing +P-384 +core", text)
    status, text = check(config)
    assert status == 0 and "the core was not asked" in text and re.search(r"X25519 +core", text)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.rstrip().encode("utf-8-sig"),
        lambda text: f"# caf\xe9\n; don't\n\n{text}".encode("latin-1"),
        lambda text: text.replace("tls-groups P-384", ' --tls-groups\t"P-384" # why').encode(),
        lambda text: f"tls-groups P-521\nsetenv opt engine\n{text}".encode(),
    ],
)
def test_a_config_as_people_save_it(check, tmp_path, resave):
    config = Case("tls-groups P-384", keys="P-384").lay_out(tmp_path)
    clean = check(config)
    config.write_bytes(resave(inlined(config)))
    assert check(config) == clean and clean[0] == 0


def test_a_config_that_points_at_another_folder(check, tmp_path):
    (tmp_path / "old one").mkdir()
    config = Case().lay_out(tmp_path / "old one")
    (tmp_path / "new.conf").write_text("cd old\\ one\nconfig 'server.conf'\n")
    assert check(tmp_path / "new.conf") == check(config)


def test_a_missing_file_is_told_with_the_whole_folder(check, tmp_path, monkeypatch):
    config = Case().lay_out(tmp_path)
    (tmp_path / "server.key").unlink()
    monkeypatch.chdir(tmp_path)
    assert f"relative names start at {tmp_path}" in check(config.name)[1]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("cert absent.crt", r"`cert` \(.*line 8\) is missing"),
        (f"key {SECRET}", "`key` .* is missing"),
        (f"tls-crypt {SECRET}", "`tls-crypt` .* is missing"),
        (f"config {SECRET}", "`config` .* is missing"),
        ("key client.key", "does not belong to the certificate"),
        ("key server.crt", "no PEM private key"),
        ("ca server.key", "no PEM certificate"),
        ("<ca>\n-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n</ca>", "damaged"),
        (f"<key>\n{SECRET}", "line 8 opens a block that is never closed"),
        (f"MIIE{SECRET}", "line 8 does not start with an option"),
        ("port\xa01194", "line 8 does not start with an option"),
        (f'push "{SECRET}', "line 8 has an unclosed quote"),
        (r"ca C:\keys\ca.crt", "backslash"),
        (f"# {SECRET * 20}", "longer than OpenVPN's limit"),
        ("config server.conf", "include itself"),
        (f"data-ciphers {SECRET}", "mbedTLS has no cipher of that name"),
        (f"auth {SECRET}", "does not have this digest"),
        (f"tls-groups {SECRET}", "none of these groups"),
        ("tls-cipher DEFAULT:@SECLEVEL=3", "SECLEVEL"),
        ("tls-cipher TLS-RSA-WITH-RC4-128-SHA", "none of these suites"),
        (f"tls-cipher {SECRET}", "none of these suites"),
        (f"tls-ciphersuites {SECRET}", "none of these is a suite"),
        ("crl-verify absent.pem", "`crl-verify` .* is missing"),
        ("tls-version-max 1.1", "starts at TLS 1.2"),
        ("data-ciphers-fallback BF-CBC", "no BF-CBC"),
        ("engine", "no engines"),
        ("ns-cert-type client", "remote-cert-tls"),
        ("x509-username-field ext:subjectAltName", "extension"),
        ("ncp-disable", "no longer"),
    ],
)
def test_what_would_not_start_is_named_and_no_secret_is(check, tmp_path, lines, cause):
    config = Case(lines).lay_out(tmp_path)
    status, text = check(config)
    assert status == 1 and re.search(cause, text), text
    assert SECRET not in text.lower()
    assert (tmp_path / "server.key").read_text().split("\n")[1] not in text
    if "version-max" not in lines:  # which starts, and then fails each client
        # Should it start after all, it is on loopback, with no device.
        harmless = ["--local", "127.0.0.1", "--dev", "null", "--dev-type", "null"]
        started = run(openvpn(), "--cd", tmp_path, "--config", config, *harmless, timeout=60)
        assert started.returncode == 1 and "link local" not in started.stdout


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("server", encoding="utf-16"), "save it as UTF-8"),
        (lambda path: path.write_bytes(b"# a\rserver\r"), "CR alone"),
        (lambda path: path.write_text(""), "not an OpenVPN server's config"),
        (lambda path: path.write_text("client\n"), "a client's config"),
        (lambda path: path.write_bytes(b"\n" * (MOST_BYTES + 1)), "limit of 1 MiB"),
        (lambda path: path.symlink_to("/dev/zero"), "limit of 1 MiB"),
        (lambda path: path.write_text("cd a\n" * 10**5), "line 101 is past the limit"),
        (lambda path: path.mkdir(), "Is a directory"),
    ],
)
def test_a_file_that_is_no_config(check, tmp_path, make, cause):
    make(tmp_path / "file")
    status, text = check(tmp_path / "file")
    assert status == 1 and cause in text


def test_certificates_that_would_start_are_still_judged(check, tmp_path):
    config = Case().lay_out(tmp_path)
    pem = certificate("P-256", "ca", None, [(CONSTRAINTS, False)]).public_bytes(PEM)
    (tmp_path / "ca.crt").write_bytes(b"Certificate:\n    Data: as Easy-RSA writes it\n" + pem)
    assert "ignore the name constraints" in check(config)[1]
    (tmp_path / "ca.crt").write_bytes(pem * 1001)
    assert "limit of 1000 certificates" in check(config)[1]


@pytest.mark.parametrize(("lines", "status"), [("", 1), ("askpass password", 0)])
def test_a_key_with_a_password(check, tmp_path, lines, status):
    config = Case(lines).lay_out(tmp_path)
    locked = BestAvailableEncryption(SECRET.encode())
    pem = key_of("P-256", "server").private_bytes(PEM, PrivateFormat.PKCS8, locked)
    (tmp_path / "server.key").write_bytes(pem)
    assert check(config)[0] == status


def test_a_named_pipe_is_not_waited_for(check, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert check(Case("ca pipe").lay_out(tmp_path))[0] == 1
