"""TLS and the token. Addresses off loopback are only checked here, or bound in a namespace."""

import ssl
import subprocess
from pathlib import Path

import pytest

import pynq_ecc
from pynq_ecc import DeviceError, InvalidInput
from pynq_ecc.__main__ import main
from pynq_ecc._server import transport
from pynq_ecc._server.access import checked_access
from tests.host_patches.openvpn.namespaces import two_hosts
from tests.pynq_driver.processes import PYNQ_ECC, python
from tests.pynq_driver.service.services import (
    SINGLE,
    columns,
    make_credentials,
    service,
    signed,
    single,
)

GOOD, FORGED = signed(2)
TOKEN = "0123456789abcdef+/=="


@pytest.fixture(scope="module")
def guarded(shared_emulator, credentials):
    with service(shared_emulator.device, credentials) as running:
        yield running


@pytest.fixture(scope="module")
def other_keys(credentials):
    (credentials.folder / "other").mkdir()
    make_credentials(credentials.folder / "other")
    lock = "openssl pkey -in board.key -aes128 -passout pass:word -out locked.key"
    subprocess.run(lock.split(), cwd=credentials.folder, check=True)
    return credentials.folder


def access(host="127.0.0.1", port=0, certificate=None, key=None, token_file=None):
    return checked_access(host, port, certificate, key, token_file)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "2001:db8::1"])
def test_off_loopback_it_needs_both(host, credentials):
    tls = {"certificate": credentials.ca, "key": credentials.folder / "board.key"}
    token = {"token_file": credentials.folder / "token"}
    for given, missing in (({}, r"TLS .* and a token"), (tls, "a token"), (token, r"TLS [^,]*\)$")):
        with pytest.raises(InvalidInput, match=f"is not loopback, so it needs {missing}"):
            access(host, **given)
    assert credentials.token not in repr(access(host, **tls, **token))


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1", "127.8.9.1", "::1"])
def test_loopback_needs_neither(host):
    assert access(host).admits("")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"host": ""}, "must be an IP address"),
        ({"host": "localhost.example"}, "must be an IP address"),
        ({"port": 65536}, "--port must be"),
        ({"key": "board.key"}, "--key needs --cert"),
        ({"certificate": "board.crt"}, "a certificate and its private key"),
        ({"certificate": "board.key", "key": "board.crt"}, "a certificate and its private key"),
        ({"certificate": "board.crt", "key": "other/board.key"}, "key values mismatch"),
        ({"certificate": "board.crt", "key": "locked.key"}, "has a passphrase"),
        ({"certificate": "board.crt", "key": "absent.key"}, "cannot read absent.key"),
        ({"certificate": ""}, "cannot read"),
        ({"token_file": ""}, "cannot read the file of --token-file"),
        ({"token_file": "/dev/zero"}, "larger than the limit"),
    ],
    ids=str,
)
def test_a_bad_option_is_named(options, cause, other_keys, monkeypatch):
    monkeypatch.chdir(other_keys)
    with pytest.raises(InvalidInput, match=cause):
        access(**options)


@pytest.mark.parametrize("form", ["{}", "{}\r\n\r\n", "\ufeff{}\n", "\n  {}\t\n"], ids=ascii)
def test_a_token_file_as_people_save_it(form, tmp_path):
    (tmp_path / "token").write_bytes(form.format(TOKEN).encode())
    assert access(token_file=tmp_path / "token").admits(f"Bearer {TOKEN}")


@pytest.mark.parametrize(
    "data",
    [b"", b"\n", b"short", b"x" * 1025, TOKEN.encode("utf-16"), f"# mine\n{TOKEN}".encode()],
    ids=lambda data: str(data[:8]),
)
def test_what_is_no_token_is_refused_and_not_repeated(data, tmp_path):
    (tmp_path / "token").write_bytes(data)
    with pytest.raises(InvalidInput, match=r"one line of 16 to 1,024 .* UTF-8") as refusal:
        access(token_file=tmp_path / "token")
    assert TOKEN not in str(refusal.value)


def test_a_token_typed_as_an_option_is_not_repeated(capsys):
    assert main(["serve", "--token", TOKEN]) == 1
    assert TOKEN not in "".join(capsys.readouterr())


def test_a_port_in_use_and_a_missing_extra_are_named(guarded):
    taken = [*PYNQ_ECC, "serve", f"--port={guarded.port}"]
    bare = python("""
        import sys
        sys.modules["tornado"] = None
        from pynq_ecc.__main__ import main
        sys.exit(main(["serve", "--port=0"]))
    """)
    for command, cause in ((taken, "Address already in use"), (bare, "the extra `serve`")):
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 1 and cause in done.stderr and "Traceback" not in done.stderr


def test_only_the_token_opens_anything_but_the_health(guarded, credentials):
    token = credentials.token
    wrong = ["", "Bearer", "Bearer \xe9", token, f"Basic {token}", f"Bearer {token[:-1]}"]
    for header in (*wrong, f"Bearer {token}0"):
        for route, body in ((SINGLE, single(GOOD)), ("/metrics", None), ("/other", None)):
            status, refusal = guarded.ask(route, body, {"Authorization": header})
            assert (status, refusal["error"]) == (401, "token")
    assert guarded.ask("/health", headers={}) == (200, {"healthy": True})
    assert guarded.ask(SINGLE, single(GOOD), {"Authorization": f"bearer {token}"})[0] == 200


def test_the_client_names_what_keeps_it_out(guarded, credentials):
    url, token, ca = guarded.url, credentials.token, credentials.ca
    with pynq_ecc.remote(url, f"{token}\r\n", ca) as board:
        assert board.verify_many(*columns([GOOD, FORGED]), "P-256") == [True, False]
        assert token not in repr(board)
    for arguments, cause in (
        ((url, None, ca), "401: the token is missing or wrong"),
        ((url, token[::-1], ca), "401: the token is missing or wrong"),
        ((url, token), "certificate .* is refused: self.signed"),
        ((url.replace("127.0.0.1", "localhost"), token, ca), "is refused: Hostname mismatch"),
        ((url.replace("https", "http"), token), "With --cert it takes https://"),
    ):
        with pytest.raises(DeviceError, match=cause) as failure:
            pynq_ecc.remote(*arguments)
        assert token not in str(failure.value)


@pytest.mark.parametrize("version", ["-tls1_2", "-tls1_3"])
def test_a_client_cannot_choose_a_costly_group(guarded, version):
    line = f"openssl s_client -brief {version} -groups ffdhe8192:P-521:P-256 -connect"
    command = [*line.split(), f"127.0.0.1:{guarded.port}"]
    report = subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr
    assert "8192" not in report.partition("Temp Key")[2]
    assert "prime256v1" in report or ssl.OPENSSL_VERSION_INFO >= (3, 5)


def test_https_to_a_service_without_tls_is_named(shared, monkeypatch):
    monkeypatch.setattr(transport, "CONNECT_SECONDS", 0.2)
    with pytest.raises(DeviceError, match="Without --cert the service takes http://"):
        pynq_ecc.remote(shared.url.replace("http", "https"))


def test_the_token_reaches_neither_the_log_nor_the_command_line(emulator, credentials):
    token = credentials.token
    with service(emulator.device, credentials) as board:
        assert token not in Path(f"/proc/{board.process.pid}/cmdline").read_text()
        assert board.ask(f"/{token}?token={token}", headers={})[0] == 401
        assert board.ask(SINGLE, token)[0] == 400
        for text in (f"GET /{token}\r\n\r\n", f"GET / HTTP/1.1\r\nBearer {token}\r\n\r\n"):
            connection = board.connection()
            connection.send(text.encode())
            assert b" 400 " in connection.sock.recv(99)
            connection.close()
        assert board.stop() == "pynq-ecc: stopping, with 0 requests queued\n"


def test_another_machine_is_served_only_with_both(emulator, credentials):
    with two_hosts() as (board, laptop):
        bare = [*board.enter, *PYNQ_ECC, "serve", "--host=0.0.0.0"]
        refused = subprocess.run(bare, capture_output=True, text=True, timeout=60)
        assert refused.returncode == 1 and "needs TLS" in refused.stderr
        with service(emulator.device, credentials, "--host=0.0.0.0", enter=board.enter) as served:
            client = python(f"""
                import pynq_ecc
                from pynq_ecc._spec.known_answers import EXAMPLES, P384
                url, token = "https://{board.address}:{served.port}", open("token").read()
                print(pynq_ecc.remote(url, token, "board.crt").verify(*EXAMPLES[P384][1:]))
            """)
            output = subprocess.check_output([*laptop.enter, *client], cwd=credentials.folder)
    assert output == b"True\n"
