"""The verdict of `pynq-ecc check`, beside what the two OpenVPNs then do with a real peer."""

import os
import random
import shlex
from dataclasses import replace

import pytest

from flow.support.archive import debian_mirror
from pynq_ecc._bench.results import load_shipped
from pynq_ecc._check import programs, verdict
from pynq_ecc._check.hardware import Hardware
from pynq_ecc._check.verdict import OURS, PROVIDER
from tests.host_patches.openssl.programs import debian_13, loader_of
from tests.host_patches.openvpn.admission import pki, pkits
from tests.host_patches.openvpn.admission.cases import CASES
from tests.host_patches.openvpn.admission.generator import generate
from tests.host_patches.openvpn.admission.harness import CLIENT, SERVER, Case, trial
from tests.host_patches.openvpn.programs import STOCK_OPENVPN, openvpn, run


class Everything(Hardware):
    """Hardware that never decides the choice."""

    def takes(self, kind):
        return True


ROOT = pki.authority("CN=root")
PEER, OWN = (pki.issue(f"CN={name}", ROOT) for name in ("peer", "own"))
ORDINARY = Case([ROOT], [PEER], own=(OWN, ROOT))


@pytest.fixture(autouse=True)
def no_system_policy(monkeypatch):
    monkeypatch.setenv("OPENSSL_CONF", os.devnull)


def judged(case, folder):
    folder.mkdir(exist_ok=True)
    config = case.lay_out(folder)
    if case.role == CLIENT:  # which the harness tells on the command line
        config.write_text(f"{config.read_text()}remote 127.0.0.1\n")
    return verdict.judge(str(config), Everything("all", (), has_engine=True), load_shipped())


def assert_true_of_both(case, folder):
    """Return the verdict, and whether ours locks out a peer that stock admits."""
    stock, ours = (trial(program, case, folder) for program in (STOCK_OPENVPN, openvpn()))
    found = judged(case, folder)
    findings = found.findings
    if not ours.started:
        assert findings.against_ours or findings.against_both or findings.doubts, ours.log
    if not stock.started:
        assert findings.against_stock or findings.against_both, stock.log
    if findings.against_both or findings.against_stock:
        assert not stock.admitted, [*findings.against_both, *findings.against_stock]
    if findings.against_both:
        assert not ours.admitted, list(findings.against_both)
    if found.choice is OURS:
        assert ours.started and stock.admitted >= ours.admitted, ours.log
    return found, stock.admitted and not ours.admitted


def openssl(folder, *commands):
    for command in commands:
        done = run("openssl", *command.split(), cwd=folder)
        assert done.returncode == 0, done.stderr


def with_key(folder, command):
    (folder / "root.crt").write_text(pki.bundle([ROOT]))
    (folder / "root.key").write_text(pki.key_text(ROOT.key))
    request = "req -new -key made.key -subj /CN=own -out made.csr"
    openssl(
        folder, command, request, "x509 -req -in made.csr -CA root.crt -CAkey root.key -out made"
    )
    made = {"own.crt": folder / "made", "own.key": folder / "made.key"}
    return replace(ORDINARY, files={name: path.read_bytes() for name, path in made.items()})


def with_dsa_parameters(folder):
    openssl(folder, "dhparam -dsaparam -out dh.pem 2048")
    return replace(ORDINARY, lines="dh dh.pem")


def with_trust_settings(folder):
    (folder / "root.crt").write_text(pki.bundle([ROOT]))
    openssl(folder, "x509 -in root.crt -addtrust clientAuth -addtrust serverAuth -out made")
    return replace(ORDINARY, trusted=(folder / "made").read_text())


def changed(**changes):
    return lambda _: replace(ORDINARY, **changes)


SET_UPS = {
    "site to site": (changed(), OURS),
    "its other end": (changed(role=CLIENT), OURS),
    "a server": (changed(multi_client=True), OURS),
    "a CRL": (changed(crl=pki.crl(ROOT)), OURS),
    "a CA for each end": (changed(own=()), OURS),
    "a CA for each end, so a CRL that is not tried": (changed(own=(), crl=pki.crl(ROOT)), PROVIDER),
    "RSA-PSS": (lambda at: with_key(at, "genpkey -algorithm RSA-PSS -out made.key"), PROVIDER),
    "three primes": (lambda at: with_key(at, "genrsa -primes 3 -out made.key 2048"), PROVIDER),
    "DSA parameters": (with_dsa_parameters, PROVIDER),
    "trust settings": (with_trust_settings, PROVIDER),
    "an empty CRL": (changed(crl=""), None),
    "an expired CRL": (changed(crl=pki.crl(ROOT, days=(-2, -1))), None),
    "another CA's expired CRL": (
        changed(crl=pki.crl(pki.authority("CN=other"), days=(-2, -1))),
        OURS,
    ),
    "a wrongly signed CRL": (changed(crl=pki.crl(ROOT, is_damaged=True)), None),
    "no version for its key": (changed(lines="tls-version-max 1.1"), None),
    "an expired certificate": (changed(own=(pki.issue("CN=own", ROOT, days=(-2, -1)), ROOT)), None),
    "no suite for its key": (
        changed(lines="tls-version-max 1.2\ntls-cipher ECDHE-RSA-AES128-GCM-SHA256"),
        None,
    ),
    "no client-config-dir": (changed(multi_client=True, lines="client-config-dir none"), None),
    "no such user": (changed(lines="user no-such-user"), None),
}


@pytest.mark.parametrize("name", SET_UPS)
def test_the_verdict_is_what_they_do(tmp_path, name):
    make, choice = SET_UPS[name]
    case = make(tmp_path)
    found, is_locked_out = assert_true_of_both(case, tmp_path)
    assert found.choice is choice, [list(lines) for lines in vars(found.findings).values() if lines]
    assert is_locked_out == (choice is PROVIDER and bool(found.findings.against_ours))


def seen_from_the_peer(case):
    """Return a config with the same CAs and CRLs whose own certificates are the peer's."""
    role = CLIENT if case.role == SERVER else SERVER
    return replace(case, role=role, own=(*case.sent, ROOT), multi_client=False)


def assert_foretold(case, folder):
    found, is_locked_out = assert_true_of_both(case, folder)
    if is_locked_out and found.choice is OURS and "peer.cnf" not in case.files:
        # No config shows the peer's own settings. Any other cause must lie in its certificates.
        assert judged(seen_from_the_peer(case), folder / "peer").choice is not OURS


def sampled(population, size):
    """All but a seeded sample are slow."""
    sample = random.Random(22).sample(list(population), size)
    slow = pytest.mark.slow
    return [each if each in sample else pytest.param(each, marks=slow) for each in population]


@pytest.mark.parametrize("name", sampled(CASES, 6))
def test_over_the_table_of_admission(tmp_path, name):
    assert_foretold(CASES[name], tmp_path)


@pytest.mark.parametrize("seed", sampled(range(150), 3))
def test_over_generated_pkis(tmp_path, seed):
    assert_foretold(generate(seed), tmp_path)


@pytest.mark.parametrize("name", sampled(pkits.END_ENTITIES, 3))
def test_over_pkits(tmp_path, name):
    assert_foretold(pkits.case(name, True), tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(debian_mirror() is None, reason="it comes from Debian 13's archive")
@pytest.mark.parametrize(
    ("lines", "choice"),
    [
        ("", PROVIDER),
        ("tls-groups X25519MLKEM768", PROVIDER),
        ("tls-groups X25519MLKEM768:X25519", PROVIDER),
        ("tls-groups X25519", OURS),
    ],
)
def test_beside_an_openvpn_that_has_ml_kem(tmp_path, monkeypatch, lines, choice):
    root = debian_13("openvpn")
    command = shlex.join(map(str, [*loader_of(root), root / "usr/sbin/openvpn"]))
    stock = tmp_path / "openvpn"
    stock.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    stock.chmod(0o755)
    monkeypatch.setattr(programs, "STOCK_OPENVPN", stock)
    case = replace(ORDINARY, lines=lines, peer_program=stock)
    real = trial(stock, case, tmp_path)
    assert real.admitted and ("MLKEM768" in real.log) == (choice is PROVIDER), real.log
    found = judged(case, tmp_path)
    assert found.choice is choice
    assert bool(found.findings.against_ours) == ("MLKEM768" in lines)
