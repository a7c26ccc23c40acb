"""Suites, groups and signature algorithms that no stock peer can be made to ask for."""

import random
import re
import socket
import struct

import pytest

from pynq_ecc._vpn.process import Process
from pynq_ecc._vpn.server import free_port
from tests.host_patches.openvpn.admission.common import LEAF, ROOT
from tests.host_patches.openvpn.admission.harness import Case, trial
from tests.host_patches.openvpn.programs import STOCK_OPENVPN, openvpn, run

WORDS = """ALL DEFAULT HIGH MEDIUM COMPLEMENTOFDEFAULT FIPS ECDH ECDHE EECDH kECDHE RSA kRSA aRSA
ECDSA aECDSA AES AES128 AES256 AESGCM AESCCM CHACHA20 CAMELLIA ARIA CBC SHA SHA1 SHA256 SHA384
TLSv1.2 TLSv1 SSLv3 ECDHE+AESGCM aRSA+SHA AES128-SHA ECDHE-RSA-AES256-SHA384 CAMELLIA128-SHA
TLS-ECDHE-ECDSA-WITH-AES-128-GCM-SHA256 TLS-RSA-WITH-AES-256-CBC-SHA"""


def suites(program, *options):
    """Return those of TLS 1.2 but DHE's, which some systems take out of OpenSSL."""
    listing = run(program, "--show-tls", *options).stdout.partition("TLS 1.2 and older")[2]
    return set(re.findall(r"(?m)^TLS-(?!DHE)\S+", listing))


def test_the_default_suites_are_stocks():
    assert suites(openvpn()) == suites(STOCK_OPENVPN) != set()


def test_no_suite_can_be_named_that_stock_does_not_know():
    names = re.findall(rb"TLS-[A-Z-]+-WITH-[A-Z0-9-]+", openvpn().read_bytes())
    chosen = 0
    for start in range(0, len(names), 20):  # as a list has a limit
        option = ("--tls-cipher", b":".join(names[start : start + 20]).decode())
        ours = suites(openvpn(), *option)
        assert ours <= suites(STOCK_OPENVPN, *option)
        chosen += len(ours)
    assert len(names) > 150 and chosen >= 20


@pytest.mark.parametrize("count", [40, pytest.param(400, marks=pytest.mark.slow)])
def test_no_list_chooses_a_suite_that_it_does_not_in_stock(count):
    rng, chosen = random.Random(count), 0
    for _ in range(count):
        rules = [
            rng.choice(["", "", "", "!", "-", "+"]) + word for word in rng.sample(WORDS.split(), 4)
        ]
        text = "".join(rule + rng.choice(":::, ") for rule in rules)[:-1]
        ours = suites(openvpn(), "--tls-cipher", f" {text}" if text[0] == "-" else text)
        assert ours <= suites(
            STOCK_OPENVPN, "--tls-cipher", f" {text}" if text[0] == "-" else text
        ), text
        chosen += bool(ours)
    assert chosen > count / 2


@pytest.mark.parametrize(
    ("groups", "admits", "warning"),
    [
        ("X25519MLKEM768:X25519", True, "skipping X25519MLKEM768"),
        ("?*X25519MLKEM768/*X25519", True, "skipping X25519MLKEM768"),
        ("DEFAULT:-P-256", True, ""),
        ("DEFAULT:-X25519", False, ""),
        ("X25519:P-256:?-X25519", False, ""),
    ],
)
def test_groups_in_the_syntax_of_openssl_3_5(tmp_path, groups, admits, warning):
    case = Case([ROOT], [LEAF], lines=f"tls-groups {groups}", peer_lines="tls-groups X25519")
    ours = trial(openvpn(), case, tmp_path)
    assert (ours.started, ours.admitted) == (True, admits) and warning in ours.log


@pytest.mark.parametrize("groups", ["X25519MLKEM768", "?X25519MLKEM768/SecP384r1MLKEM1024"])
def test_only_post_quantum_groups_stop_the_start(tmp_path, groups):
    ours = trial(openvpn(), Case([ROOT], [LEAF], lines=f"tls-groups {groups}"), tmp_path)
    assert not ours.started and re.search("no post-quantum groups.*pynq-ecc provider", ours.log)


def client_hello(lists_algorithms):
    """Of TLS 1.2, for ECDHE-ECDSA-AES128-GCM-SHA256 on P-256."""
    extensions = bytes.fromhex("000a 0004 0002 0017  000b 0002 0100  ff01 0001 00")
    extensions += bytes.fromhex("000d 0004 0002 0403") if lists_algorithms else b""
    body = b"\3\3" + bytes(32) + bytes.fromhex("00 0002 c02b 0100")
    body += struct.pack(">H", len(extensions)) + extensions
    return struct.pack(">BHHBxH", 22, 0x0301, len(body) + 4, 1, len(body)) + body


@pytest.mark.parametrize("lists_algorithms", [True, False])
@pytest.mark.parametrize("program", [STOCK_OPENVPN, openvpn()], ids=["stock", "ours"])
def test_a_client_that_implies_sha1_gets_no_handshake(tmp_path, program, lists_algorithms):
    reset, control, session, port = b"\x38", b"\x20", b"12345678", free_port()
    config = Case([ROOT], [LEAF], lines=f"local 127.0.0.1\nlport {port}").lay_out(tmp_path)
    command = [program, "--cd", tmp_path, *Process.arguments(config)]
    server = Process(command, tmp_path / "log", {"PYNQ_ECC_POLICY": "off"})
    try:
        server.wait_for("link remote", 60)
        with socket.socket(type=socket.SOCK_DGRAM) as link:
            link.settimeout(60)
            link.connect(("127.0.0.1", port))
            link.send(reset + session + bytes(5))
            acknowledgement = b"\1" + bytes(4) + link.recv(2048)[1:9]
            link.send(
                control + session + acknowledgement + b"\0\0\0\1" + client_hello(lists_algorithms)
            )
            if lists_algorithms:
                while b"\x16\3\3" not in link.recv(2048):  # the record of a ServerHello
                    pass
            else:
                server.wait_for("TLS handshake failed", 30)
    finally:
        server.kill()
