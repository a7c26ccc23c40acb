"""A notebook's server refuses bad input and leaves nothing behind."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from pynq_ecc._vpn import Server, VpnError
from tests.host_patches.openvpn.programs import ROOT, wait_until


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / 'it\'s a "$HOME" [folder]'
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_an_interrupt_leaves_no_process_and_no_key(scratch):
    with pytest.raises(KeyboardInterrupt), Server("off") as server:
        clients = server.start_clients(3)
        assert None not in clients.wait_connected(60)
        assert {path.stat().st_mode & 0o777 for path in scratch.rglob("*.conf")} == {0o600}
        raise KeyboardInterrupt
    assert not any(is_running(each.pid) for each in [server.process, *clients.processes])
    assert not list(scratch.iterdir())


def test_a_killed_owner_takes_its_processes_and_keys_along(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = (
        "from pynq_ecc._vpn import Server; server = Server('off');"
        "clients = server.start_clients(1); clients.wait_connected(60);"
        "print(server.process.pid, clients.processes[0].pid, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, **pipes) as owner:
        pids = [int(pid) for pid in owner.stdout.readline().split()]
        assert [is_running(pid) for pid in pids] == [True, True]
        assert len(list(tmp_path.rglob("*.conf"))) == 2
        owner.send_signal(signal.SIGKILL)
        owner.wait()
    wait_until(lambda: not any(map(is_running, pids)))
    wait_until(lambda: not list(tmp_path.iterdir()))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"policy": "always"}, ValueError, "policy must be one of"),
        ({"certificates": "P-521"}, ValueError, "certificates must be one of"),
        ({"tls": 1.3}, ValueError, "tls must be one of"),
        ({"groups": "P-384"}, ValueError, "names such as secp384r1"),
        ({"options": ["no-such-option"]}, VpnError, "no-such-option"),
        ({"command": ["/no/such/openvpn"]}, VpnError, "not a program"),
    ],
)
def test_bad_arguments(scratch, arguments, error, message):
    with pytest.raises(error, match=message):
        Server(**{"policy": "off", **arguments})
    assert not list(scratch.iterdir())


def test_a_refused_client_is_reported_at_once():
    server = Server("off", "P-256", "1.2", groups="secp384r1")
    with server, pytest.raises(VpnError, match=r"(?s)refused a handshake.*TLS_ERROR"):
        server.connect(2, timeout=30)


def test_a_client_that_has_ended_is_not_said_to_have_timed_out():
    with Server("off") as server, pytest.raises(VpnError, match="1 of 1 clients ended unconnected"):
        server.connect(command=["true"])


def test_a_failed_connection_shows_both_logs():
    with Server("off") as server:
        with pytest.raises(
            VpnError, match=r"(?s)1 of 1 clients did not.*server's log.*client's log"
        ):
            server.connect(timeout=0.5, command=["sh", "-c", "exec sleep 60"])
        with pytest.raises(ValueError, match="whole number from 1"):
            server.connect(0)
