"""Unmodified stunnel and haproxy, and what `pynq-ecc info` says of one that bypasses the core."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from pynq_ecc._device.counters import read_counters
from tests.host_patches.openssl import programs
from tests.host_patches.openssl.daemons import (
    client_context,
    fetch,
    free_port,
    listening,
    unpacked,
    write_pki,
)
from tests.host_patches.openssl.handshakes import each_version, expected, work
from tests.host_patches.openssl.programs import environment, execute

STUNNEL_SERVICE = """\
cert = server.pem
CAfile = ca.crt
verifyChain = yes
exec = /bin/sed
execArgs = sed -u s/GET/hello/
"""
STUNNEL_DAEMON = "foreground = yes\nsyslog = no\n[hello]\naccept = 127.0.0.1:{port}\n"
HAPROXY_CONFIG = """\
global
  maxconn 16
  nbthread 2
  {jail}
frontend hello
  mode http
  timeout client 2m
  bind 127.0.0.1:{port} ssl crt server.pem ca-file ca.crt verify required
  http-request return status 200 content-type text/plain string hello
"""


def stunnel_command(folder, config):
    (folder / "stunnel.conf").write_text(config)
    return [*unpacked("stunnel4", "usr/bin/stunnel4")[1], folder / "stunnel.conf"]


def stunnel(folder, port):
    return stunnel_command(folder, STUNNEL_DAEMON.format(port=port) + STUNNEL_SERVICE)


def haproxy(folder, port):
    """With a master, as Debian's unit has it. Run by root, its worker is jailed."""
    (folder / "empty").mkdir()
    jail = "chroot empty\n  uid 65534\n  gid 65534" if os.geteuid() == 0 else ""
    (folder / "haproxy.cfg").write_text(HAPROXY_CONFIG.format(port=port, jail=jail))
    return [*unpacked("haproxy", "usr/sbin/haproxy")[1], "-W", "-db", "-f", "haproxy.cfg"]


def s_server_with_a_query(folder, port):
    """It takes everything from the default provider."""
    command = ["openssl", "s_server", "-quiet", "-www", "-accept", f"127.0.0.1:{port}"]
    return [*command, "-cert", folder / "server.pem", "-propquery", "provider=default"]


@contextmanager
def serving(server, folder, certificates, variables):
    """Yield the port, and the process that does the handshakes."""
    write_pki(folder, certificates)
    port = free_port()
    with listening(server(folder, port), port, variables, cwd=folder) as process:
        yield port, lambda: worker_of(process.pid) if server is haproxy else process.pid


def worker_of(pid):
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def info(core, *options):
    command = [sys.executable, "-m", "pynq_ecc", "info", *options]
    return execute(command, core, config=os.devnull).stdout.decode()


def health(core, pid):
    """Return whether it is healthy, and what `--check` says of it. Other tests run servers too."""
    (server,) = [each for each in json.loads(info(core, "--json"))["servers"] if each["pid"] == pid]
    lines = [line for line in info(core, "--check").splitlines() if f", pid {pid}," in line]
    return server["healthy"], "".join(lines)


each_proxy = pytest.mark.parametrize("server", [stunnel, haproxy])


@each_proxy
@each_version
@pytest.mark.parametrize("certificates", ["P-384", "RSA-2048"])
def test_a_proxy_leaves_nothing_to_software(core, tmp_path, server, certificates, tls):
    with serving(server, tmp_path, certificates, environment(core)) as (port, pid):
        assert b"hello" in fetch(tmp_path, port, tls)
        before = work(read_counters(pid()))  # it may have verified its own chain at the start
        assert b"hello" in fetch(tmp_path, port, tls)
        counters = read_counters(pid())
        done = tuple(now - then for now, then in zip(work(counters), before, strict=True))
        assert done in [expected(certificates, verifications) for verifications in (2, 3)]
        assert (work(counters)[2], counters.faults, counters.bypassed) == (0, 0, False)


@each_proxy
@pytest.mark.parametrize("policy", ["prefer", "check", "off"])
def test_a_proxy_works_under_the_other_policies(core, tmp_path, server, policy):
    with serving(server, tmp_path, "P-256", environment(core, policy)) as (port, pid):
        assert b"hello" in fetch(tmp_path, port, "1.3")
        counters = read_counters(pid())
        assert (counters.calls > 0, counters.differences) == (policy != "off", 0)


@each_proxy
def test_a_proxy_fails_without_the_core(tmp_path, server):
    with serving(server, tmp_path, "P-256", environment(None)) as (port, pid):
        with pytest.raises(OSError, match=r"(?i)alert|eof|reset"):
            fetch(tmp_path, port, "1.3")
        assert read_counters(pid()).denied > 0


def test_under_inetd_the_log_stays_out_of_the_connection(core, tmp_path):
    write_pki(tmp_path, "P-256")
    ours, theirs = socket.socketpair()
    ours.settimeout(120)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = stunnel_command(tmp_path, f"syslog = no\n{STUNNEL_SERVICE}")
    with (
        subprocess.Popen(command, env=environment(core), cwd=tmp_path, **streams),
        theirs,
        client_context(tmp_path, "1.3").wrap_socket(ours) as connection,
    ):
        connection.send(b"GET\n")
        assert connection.recv(99) == b"hello\n"


def test_an_idle_server_gets_a_note_until_its_first_handshake(core, tmp_path):
    with serving(stunnel, tmp_path, "P-256", environment(core)) as (port, pid):
        healthy, said = health(core, pid())
        assert healthy
        assert said.startswith("note:")
        fetch(tmp_path, port, "1.3")
        assert health(core, pid()) == (True, "")


@pytest.mark.parametrize("policy", ["require", "prefer"])
def test_a_query_that_skips_the_provider_shows(core, tmp_path, policy):
    variables = environment(core, policy)
    with serving(s_server_with_a_query, tmp_path, "P-256", variables) as (port, pid):
        assert b"200 ok" in fetch(tmp_path, port, "1.3")
        healthy, said = health(core, pid())
        assert (healthy, "bypasses the provider" in said) == (policy == "prefer", not healthy)
        assert "bypasses the provider" in info(core).split(f"pid {pid()}\n")[1].split("\n\n")[0]


OWN_CONTEXT = """
import ctypes, sys
ssl = ctypes.CDLL("libssl.so.3")
def call(name, *arguments):
    function = getattr(ssl, name)
    function.restype = ctypes.c_void_p
    return ctypes.c_void_p(function(*arguments))
call("EVP_PKEY_Q_keygen", None, None, b"X25519")
context = call("SSL_CTX_new_ex", call("OSSL_LIB_CTX_new"), None, call("TLS_client_method"))
connection, memory = call("SSL_new", context), call("BIO_new", call("BIO_s_mem"))
call("SSL_set_bio", connection, call("BIO_new", call("BIO_s_mem")), memory)
call("SSL_connect", connection)
print(flush=True)
sys.stdin.read()
"""


def test_a_library_context_without_the_provider_shows_despite_earlier_work(core):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = ["/usr/bin/python3", "-c", OWN_CONTEXT]
    with subprocess.Popen(command, env=environment(core), **pipes) as process:
        process.stdout.readline()
        counters = read_counters(process.pid)
        assert (counters.calls, counters.bypassed) == (1, True)


def test_without_the_second_property_stunnel_is_found_out(core, tmp_path):
    config = tmp_path / "openssl.cnf"
    config.write_text(programs.CONFIG.read_text().replace(",?pynq_ecc.offload=yes", ""))
    with serving(stunnel, tmp_path, "P-256", environment(core, config=config)) as (port, pid):
        fetch(tmp_path, port, "1.3")
        assert read_counters(pid()).bypassed
