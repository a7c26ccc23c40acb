"""Unmodified nginx and Python, with nothing but OPENSSL_CONF."""

import os
import sys
from contextlib import contextmanager

import pytest

from flow.support.archive import unpack_package
from pynq_ecc._device.counters import read_counters
from tests.host_patches.openssl import programs
from tests.host_patches.openssl.daemons import fetch, free_port, listening, write_pki
from tests.host_patches.openssl.handshakes import (
    SIGNATURE,
    VERIFICATION,
    each_certificate,
    each_version,
    expected,
    work,
)
from tests.host_patches.openssl.programs import environment, execute, split

NGINX_CONFIG = """\
daemon off;
pid nginx.pid;
worker_processes 2;
events {{}}
http {{
  access_log off;
  {temporary_folders}
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_protocols TLSv1.2 TLSv1.3;
    ssl_certificate server.crt;
    ssl_certificate_key server.key;
    ssl_client_certificate ca.crt;
    ssl_verify_client on;
    return 200 "hello $ssl_client_s_dn";
  }}
}}
"""
PYTHON_CLIENT = """
import socket, ssl, sys
context = ssl.create_default_context(cafile="ca.crt")
context.check_hostname = context.verify_flags = False
context.load_cert_chain("client.crt", "client.key")
with context.wrap_socket(socket.create_connection(("127.0.0.1", sys.argv[1]))) as connection:
    connection.send(b"GET / HTTP/1.0\\r\\n\\r\\n")
    print(connection.recv(999))
"""


@contextmanager
def nginx(folder, certificates, core, **settings):
    """Yield its process and its port. Run by root, its workers change their user."""
    write_pki(folder, certificates)
    port = free_port()
    uses = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = " ".join(f"{use}_temp_path temporary;" for use in uses)
    (folder / "nginx.conf").write_text(NGINX_CONFIG.format(port=port, temporary_folders=folders))
    # Unpacked, since installing it would start a web server on this machine.
    program = unpack_package("nginx", programs.ARCHITECTURE) / "usr/sbin/nginx"
    command = [
        program,
        "-p",
        folder,
        "-c",
        "nginx.conf",
        "-e",
        "stderr",
        "-g",
        "user nobody nogroup;",
    ]
    with listening(command, port, environment(core, **settings)) as process:
        yield process, port


@each_certificate
@each_version
def test_nginx_leaves_nothing_to_software(core, tmp_path, certificates, tls):
    with nginx(tmp_path, certificates, core) as (process, port):
        assert fetch(tmp_path, port, tls).endswith(b"hello CN=client")
        assert work(read_counters(process.pid)) == expected(certificates, verifications=2)


@each_certificate
@each_version
def test_nginx_fails_without_the_core(tmp_path, certificates, tls):
    with nginx(tmp_path, certificates, None) as (process, port):
        with pytest.raises(OSError, match=r"(?i)alert|eof|reset"):
            fetch(tmp_path, port, tls)
        counters = read_counters(process.pid)
        assert counters.denied > 0
        assert not any(work(counters))


@pytest.mark.parametrize(("tls", "on_the_engine"), [("1.3", True), ("1.2", False)])
def test_a_workers_records_go_to_the_engine_with_tls_1_3(core, tmp_path, tls, on_the_engine):
    with nginx(tmp_path, "P-256", core) as (process, port):
        for _ in range(4):
            assert fetch(tmp_path, port, tls).endswith(b"hello CN=client")
        counters = read_counters(process.pid)
        assert (counters.packets > 0, counters.faults) == (on_the_engine, 0)
        assert counters.software_packets > 0


def test_rsa_key_transport_reaches_the_core_too(core, tmp_path):
    with nginx(tmp_path, "RSA-2048", core) as (process, port):
        assert fetch(tmp_path, port, "1.2", "AES256-GCM-SHA384").endswith(b"hello CN=client")
        assert work(read_counters(process.pid)) == (0, 3, 0)


def test_info_shows_the_server(core, tmp_path):
    with nginx(tmp_path, "P-256", core) as (process, _):
        info = execute([sys.executable, "-m", "pynq_ecc", "info"], core, config=os.devnull)
        assert f"nginx.conf), pid {process.pid}" in info.stdout.decode()


def test_pythons_ssl_module(core, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with nginx(tmp_path, "P-384", core) as (_, port):
        done = execute(["/usr/bin/python3", "-c", PYTHON_CLIENT, str(port)], core)
    assert b"hello CN=client" in done.stdout, done.log
    on_core, in_software = split(done)
    assert on_core >= expected("P-384", verifications=2)[0]
    assert in_software == 0


def test_a_program_with_its_own_copy_of_openssl(core):
    """`cryptography`'s wheel has one, of another version, which reads OPENSSL_CONF too."""
    program = """
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
import ssl
key, ecdsa = ec.generate_private_key(ec.SECP384R1()), ec.ECDSA(hashes.SHA384())
key.public_key().verify(key.sign(b"text", ecdsa), b"text", ecdsa)
ssl.create_default_context()
"""
    done = execute([sys.executable, "-c", program], core)
    assert split(done) == (SIGNATURE + VERIFICATION, 0)  # it makes keys without any provider
