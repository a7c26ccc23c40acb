"""Debian's sshd, whose pre-authentication child has a chroot, no files and a seccomp filter."""

import os
import shlex
import socket
import subprocess
from contextlib import contextmanager

import pytest

from flow.support.archive import debian_mirror
from flow.support.running import run
from tests.host_patches.openssl import programs
from tests.host_patches.openssl.daemons import free_port, listening, unpacked
from tests.host_patches.openssl.programs import environment

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="sshd's sandbox needs root")
needs_debian = pytest.mark.skipif(debian_mirror() is None, reason="it comes from Debian's archive")

POLICIES = ["prefer", "require", "check", "off"]
ACCOUNTS = "root:*:0:0::/:/bin/sh\nsshd:*:901:901::/:/bin/false\nguest:*:902:902::/:/bin/sh\n"
# sshd's user and its empty folder exist only in a mount namespace of its own.
PREPARE = """
mount --bind passwd /etc/passwd
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -m 755 /run/sshd
install -m 644 user.pub /run/authorized_keys
exec "$@"
"""
SETTINGS = """\
ListenAddress 127.0.0.1
HostKey {folder}/ecdsa
HostKey {folder}/rsa
HostKey {folder}/ed25519
AuthorizedKeysFile /run/authorized_keys
PidFile none
UsePAM no
"""
HELPERS = {"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"}  # of later releases
# The host's key, the key exchange and the cipher.
SUITES = [
    ("ecdsa-sha2-nistp384", "ecdh-sha2-nistp384", "aes256-gcm@openssh.com"),
    ("rsa-sha2-256", "curve25519-sha256", "chacha20-poly1305@openssh.com"),
    ("ssh-ed25519", "ecdh-sha2-nistp256", "aes128-ctr"),
]
TEXT = b"0123456789" * 10_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sshd")
    (folder / "passwd").write_text(ACCOUNTS)
    kinds = {"ecdsa": "ecdsa -b 384", "rsa": "rsa -b 2048", "ed25519": "ed25519", "user": "ecdsa"}
    for name, kind in kinds.items():
        run(["ssh-keygen", "-q", "-N", "", "-f", folder / name, "-t", *kind.split()])
    return folder


def this_machines(folder):
    """Return the command of an sshd, having written its config."""
    root, command = unpacked("openssh-server", "usr/sbin/sshd")
    return configured(folder, root, command, [])


def debian_13s(folder):
    root = programs.debian_13("openssh-server")
    loader = programs.loader_of(root)
    return configured(folder, root, [*loader, root / "usr/sbin/sshd"], loader)


def configured(folder, root, command, loader):
    settings = SETTINGS.format(folder=folder)
    for setting, name in HELPERS.items():
        helper = root / "usr/lib/openssh" / name
        if helper.exists():
            words = shlex.join(str(word) for word in (*loader, helper))
            (folder / name).write_text(f'#!/bin/sh\nexec {words} "$@"\n')
            (folder / name).chmod(0o755)
            settings += f"{setting} {folder / name}\n"
    (folder / "sshd_config").write_text(settings)
    namespace = ["unshare", "--mount", "sh", "-ec", PREPARE, "sh"]
    return [*namespace, *command, "-f", folder / "sshd_config"]


@contextmanager
def sshd(folder, variables, release=this_machines):
    """Yield its port. It logs to a file, which the sandbox forbids to grow."""
    port = free_port()
    command = [*release(folder), "-D", "-e", "-p", str(port)]
    with (
        (folder / "log").open("w") as log,
        listening(command, port, variables, cwd=folder, stderr=log),
    ):
        yield port


def logs_in(folder, port, suite):
    """Tell whether a stock client gets its text back."""
    key, exchange, cipher = suite
    settings = [
        *(f"HostKeyAlgorithms={key}", f"KexAlgorithms={exchange}", f"Ciphers={cipher}"),
        *("BatchMode=yes", "StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null"),
        *("IdentityAgent=none", "IdentitiesOnly=yes", "RekeyLimit=64K"),
    ]
    command = ["ssh", "-F", os.devnull, "-i", folder / "user", "-p", str(port)]
    command += [*(f"-o{setting}" for setting in settings), "guest@127.0.0.1", "cat"]
    return subprocess.run(command, input=TEXT, stdout=subprocess.PIPE, timeout=300).stdout == TEXT


def assert_logins_work(folder, variables, release=this_machines):
    with sshd(folder, variables, release) as port:
        for suite in SUITES:
            assert logs_in(folder, port, suite), (folder / "log").read_text()
    log = (folder / "log").read_text()
    assert "pynq-ecc: totals:" in log
    assert "signal 31" not in log
    return log


@pytest.mark.parametrize("policy", POLICIES)
def test_logins_work(folder, core, policy):
    log = assert_logins_work(folder, environment(core, policy))
    assert "the core is not available" not in log


def test_logins_work_without_a_core(folder):
    assert_logins_work(folder, environment(None, "prefer"))


@pytest.mark.slow
@needs_debian
@pytest.mark.parametrize("policy", POLICIES)
def test_logins_work_on_debian_13(folder, core, policy):
    """There the sandboxed process has loaded the provider itself."""
    log = assert_logins_work(folder, environment(core, policy), debian_13s)
    assert "the core is not available" not in log


@pytest.mark.slow
@needs_debian
def test_debian_13s_host_keys_need_the_core_under_require(folder):
    with sshd(folder, environment(None), debian_13s) as port:
        assert [logs_in(folder, port, suite) for suite in SUITES[:2]] == [False, False]


def test_under_inetd_the_peer_is_sent_none_of_the_log(folder, core):
    """There standard error is the connection."""
    ours, theirs = socket.socketpair()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = [*this_machines(folder), "-i"]
    with subprocess.Popen(command, env=environment(core), cwd=folder, **streams), ours, theirs:
        ours.settimeout(120)
        assert ours.recv(8) == b"SSH-2.0-"


@pytest.mark.slow
def test_the_sandbox_kills_a_planted_system_call(folder, core, tmp_path):
    good = "  pynq_ecc_report_totals("
    bad = f"  sigset_t pending;\n  sigpending(&pending);\n{good}"
    flags = ("-include", "signal.h")
    config = programs.with_defect("with-signals", flags, "start.c", good, bad, tmp_path)
    with sshd(folder, environment(core, config=config)) as port:
        assert not logs_in(folder, port, SUITES[0])
    assert "signal 31" in (folder / "log").read_text()
