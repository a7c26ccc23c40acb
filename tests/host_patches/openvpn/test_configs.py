"""Configs that people already have, on our build and on the system's with the provider."""

import os
import re
from contextlib import ExitStack, contextmanager

import pytest
from cryptography import x509
from cryptography.x509.name import _ASN1Type

from pynq_ecc._bench.results import load_shipped
from pynq_ecc._check import hardware, verdict
from pynq_ecc._device.counters import read_counters
from pynq_ecc._vpn.process import READY, Process
from tests.host_patches.openssl.programs import CONFIG
from tests.host_patches.openvpn.installed import CASES, Case
from tests.host_patches.openvpn.namespaces import two_hosts
from tests.host_patches.openvpn.programs import ROOT, STOCK_OPENVPN, openvpn, run

needs_tun = pytest.mark.skipif(not os.access("/dev/net/tun", os.W_OK), reason="no tun device")
SERVERS = {"ours": (openvpn(), {}), "provider": (STOCK_OPENVPN, {"OPENSSL_CONF": str(CONFIG)})}
WORKING = [
    (name, server)
    for name, case in CASES.items()
    for server in SERVERS
    if server == "provider" or not case.refusal
]


@pytest.fixture(scope="module")
def hosts():
    with two_hosts() as both:
        yield both


def pings(hosts):
    """Send a long packet that compresses well."""
    done = run(*hosts[1].enter, "ping", "-n", "-c1", "-w20", "-s1000", "-p00", "10.8.0.1")
    return done.returncode == 0


@contextmanager
def tunnel(hosts, folder, server):
    """Yield the server and a stock client, once a ping has crossed."""
    board, laptop = hosts
    with ExitStack() as cleanup:

        def start(host, end, program, environment, *arguments):
            command = [program, "--cd", folder, *Process.arguments(f"{end}.conf"), *arguments]
            process = Process([*host.enter, *command], folder / f"{end}.log", environment)
            cleanup.callback(process.kill)
            process.wait_for(READY, 60)
            return process

        program, environment = SERVERS[server]
        serving = start(board, "server", program, environment | {"PYNQ_ECC_POLICY": "require"})
        client = start(laptop, "client", STOCK_OPENVPN, {}, "--remote", board.address)
        assert pings(hosts), serving.tail()
        yield serving, client


def assert_as_foretold(hosts, serving, config):
    """The work ran where `pynq-ecc check` says that it would."""
    parts = verdict.judge(str(config), hardware.ask(None), load_shipped()).parts

    def foretold(place, start=""):
        return any(p.place == place and p.algorithm.startswith(start) for p in parts)

    counters = read_counters(serving.pid)
    assert counters.calls > 0 and foretold(verdict.CORE)
    assert (counters.software_multiplications > 0) == foretold(verdict.SOFTWARE, "secp")
    assert (counters.rsa_operations > 0) == foretold(verdict.CORE, "RSA")
    assert pings(hosts)  # anew, since the provider also counts the handshake's TLS records
    assert (read_counters(serving.pid).packets > counters.packets) == foretold(verdict.ENGINE)


@needs_tun
def test_the_manuals_two_lines_run_a_config_where_it_is(core, hosts, tmp_path):
    (lines,) = re.findall(r"printf '(.*)'", (ROOT / "docs/switching.md").read_text())
    (tmp_path / "old").mkdir()
    Case().lay_out(tmp_path / "old")
    Case().lay_out(tmp_path)
    (tmp_path / "server.key").unlink()
    text = lines.replace("/etc/openvpn/server", "old").replace(r"\n", "\n")
    (tmp_path / "server.conf").write_text(text)
    with tunnel(hosts, tmp_path, "ours") as (serving, _):
        assert_as_foretold(hosts, serving, tmp_path / "server.conf")


@needs_tun
@pytest.mark.parametrize(("name", "server"), WORKING)
def test_a_config_carries_traffic(core, hosts, tmp_path, name, server):
    config = CASES[name].lay_out(tmp_path)
    with tunnel(hosts, tmp_path, server) as (serving, client):
        said = "".join(f"{entry.text}\n" for entry in client.entries())
        agreed = "".join(re.findall(r"(?m)^(?:Control|Data) Channel: .*\n", said))
        assert all(words in agreed for words in CASES[name].agreed), agreed
        assert_as_foretold(hosts, serving, config)


def refusal_of(config):
    done = run(openvpn(), "--cd", config.parent, "--config", config.name, timeout=60)
    assert done.returncode == 1 and READY not in done.stdout
    return done.stdout


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.refusal])
def test_ours_refuses_with_the_cause_and_the_remedy(core, tmp_path, name):
    log = refusal_of(CASES[name].lay_out(tmp_path))
    assert re.search(rf"{CASES[name].refusal}.*pynq-ecc provider", log), log


def suites(program, text):
    done = run(program, "--show-tls", "--tls-cipher", text)
    assert done.returncode == 0, done.stdout
    return re.findall(r"(?m)^TLS-\S+", done.stdout.partition("TLS 1.2 and older")[2])


@pytest.mark.parametrize(
    "text",
    [
        "DEFAULT:!EXP:!LOW:!MEDIUM:!kDH:!kECDH:!DSS:!PSK:!SRP:!kRSA",
        "HIGH:!aNULL:!MD5:@STRENGTH",
        "DEFAULT@SECLEVEL=0",
        "EECDH+AESGCM,EDH+AES256 CHACHA20",
        "ALL:-ECDHE:!SHA1:aECDSA+SHA384",
        "aRSA:!SHA256:!AES128",
        "ALL:!TLSv1.2:!SSLv3",
        "RSA:!CBC:!AESCCM",
        "ALL:!ECDHE-RSA-AES128-SHA:!AES128-SHA:ECDHE-RSA-AES128-SHA",
    ],
)
def test_keywords_choose_the_common_suites_that_stock_does(text):
    common = set(suites(openvpn(), "ALL")) & set(suites(STOCK_OPENVPN, "ALL"))
    assert len(common) >= 20  # 27, where OpenSSL has those of DHE
    ours, stock = (set(suites(program, text)) & common for program in (openvpn(), STOCK_OPENVPN))
    assert ours == stock != set()


def test_named_suites_keep_their_order():
    text = "AES128-SHA:RC4-MD5:ECDHE-RSA-AES256-SHA384:ECDHE-RSA-CHACHA20-POLY1305:+kRSA"
    assert suites(openvpn(), text) == suites(STOCK_OPENVPN, text)


@needs_tun
def test_scripts_and_name_checks_see_what_they_do_in_stock(core, hosts, tmp_path):
    def field(number, value, kind=None):
        return x509.NameAttribute(x509.ObjectIdentifier(number), value, kind)

    fields = [
        [field("2.5.4.10", 'Ärger, "A+B" \\ #1\t')],
        [field("2.5.4.11", "Čech €", _ASN1Type.BMPString), field("2.5.4.7", "here")],
        [field("2.5.4.41", "EasyRSA")],
        [field("0.9.2342.19200300.100.1.1", "z")],
        [field("1.2.840.113549.1.9.1", "z@example.org")],
        [field("1.3.6.1.4.1.32473.1", "unnamed")],
        [field("2.5.4.3", "zoë")],
    ]
    subject = x509.Name([x509.RelativeDistinguishedName(part) for part in fields])
    seen = {}
    for server in SERVERS:
        folder = tmp_path / server
        folder.mkdir()
        (folder / "note.sh").write_text("env >environment\n")
        lines = "script-security 2\nclient-connect '/bin/sh note.sh'\nverify-x509-name zoë name"
        Case(lines).lay_out(folder, subject)
        with tunnel(hosts, folder, server):
            names = r"(?m)^((?:X509_0|tls_id|tls_serial|common_name)\w*)=(.*)"
            seen[server] = dict(re.findall(names, (folder / "environment").read_text()))
    assert seen["ours"] == seen["provider"]
    assert seen["ours"]["tls_id_0"].endswith(", CN=zoë")
    assert seen["ours"]["tls_serial_hex_0"] == "ab:00:cd:0e"
