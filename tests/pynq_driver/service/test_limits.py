"""Size, queue, slow clients and shutdown."""

import json
import signal
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from pynq_ecc._device.waiting import wait_until
from tests.pynq_driver.probes import hung
from tests.pynq_driver.processes import PATIENCE
from tests.pynq_driver.service.services import (
    BATCH,
    NO_RETESTS,
    SINGLE,
    answer,
    batch,
    held,
    service,
    signed,
    single,
    verdicts,
)

GOOD, FORGED = signed(2)
MIB = 1 << 20
POST = f"POST {SINGLE} HTTP/1.1\r\nHost: board\r\n".encode()


def all_received(connection):
    """Return what comes until the service closes the connection."""
    data = b""
    with suppress(ConnectionResetError):
        while chunk := connection.recv(4096):
            data += chunk
    return data


def test_a_body_of_the_limit_passes(shared):
    assert shared.ask(SINGLE, json.dumps(single(GOOD)).ljust(MIB)) == (200, {"valid": True})


@pytest.mark.parametrize("length", [MIB + 1, 10**30])
def test_a_larger_one_is_refused_before_it_is_sent(shared, length):
    with shared.socket() as connection:
        connection.sendall(POST + b"Content-Length: %d\r\n\r\n" % length)
        reply = all_received(connection)
    assert reply.startswith(b"HTTP/1.1 413") and b"at most 1,048,576 bytes" in reply


def test_an_endless_body_is_cut_off(shared):
    with shared.socket() as connection:
        connection.sendall(POST + b"Transfer-Encoding: chunked\r\n\r\nfffffff\r\n")
        connection.sendall(b" " * (MIB + 1))
        assert all_received(connection).startswith(b"HTTP/1.1 413")


def chunked(data, size):
    pieces = [data[at : at + size] for at in range(0, len(data), size)]
    body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])
    return POST + b"Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n" + body


@pytest.mark.parametrize(("count", "answer"), [(4096, b'"valid": true'), (4097, b"4,096 chunks")])
def test_the_limit_on_chunks(shared, count, answer):
    with shared.socket() as connection:
        connection.sendall(chunked(json.dumps(single(GOOD)).ljust(count).encode(), 1))
        assert answer in all_received(connection)


@pytest.mark.parametrize(("count", "reply"), [(100, b"HTTP/1.1 200"), (101, b"")])
def test_the_limit_on_headers(shared, count, reply):
    with shared.socket() as connection:
        head = b"GET /health?a=b HTTP/1.1\r\nHost: board\r\nConnection: close\r\n"
        connection.sendall(head + b"A: b\r\n" * (count - 2) + b"\r\n")
        assert all_received(connection)[:12] == reply


def test_the_largest_batch_is_within_the_limit_on_values(shared):
    item = GOOD.item | {"key": ["1", "2"], "signature": ["1", "2"]}
    status, refusal = shared.ask(BATCH, {"curve": "P-256", "items": [item] * 1000})
    assert status == 400 and refusal["message"].startswith("item 0")


def has_read_everything(port):
    """Say whether the kernel holds no bytes on their way to a port."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    end, empty = f":{port:04X}", "00000000"
    sent = (row[4].startswith(empty) for row in rows if row[2].endswith(end))
    taken = (row[4].endswith(empty) for row in rows if row[1].endswith(end))
    return all(sent) and all(taken)


def test_the_oldest_bodies_make_room_and_their_clients_are_told(emulator):
    body = json.dumps(single(GOOD)).ljust(MIB).encode()
    head = POST + b"Connection: close\r\nContent-Length: %d\r\n\r\n" % MIB
    with service(emulator.device) as board, ExitStack() as stack:
        slow = [stack.enter_context(board.socket()) for _ in range(30)]
        for connection in slow:
            connection.sendall(head + body[:-1])
            assert wait_until(lambda: has_read_everything(board.port), PATIENCE)
        assert board.ask(SINGLE, body) == (200, {"valid": True})
        for connection, reply in ((slow[0], b"limit of 24 MiB"), (slow[-1], b'"valid": true')):
            connection.sendall(b" ")
            assert reply in all_received(connection)


def test_a_host_with_many_connections_displaces_only_its_own(emulator):
    with (
        service(emulator.device, setup="serving.HEADER_SECONDS = 1e4") as board,
        ExitStack() as stack,
    ):
        quiet = stack.enter_context(board.socket())
        address, other = ("127.0.0.1", board.port), ("127.0.0.2", 0)
        crowd = [
            stack.enter_context(socket.create_connection(address, PATIENCE, other))
            for _ in range(140)
        ]
        assert all_received(crowd[0]) == b""
        quiet.sendall(chunked(json.dumps(single(GOOD)).encode(), 999))
        assert b'"valid": true' in all_received(quiet)


def test_long_headers_are_cut_off(shared):
    with shared.socket() as connection:
        connection.sendall(POST + b"Padding: " + b"x" * (16 << 10) + b"\r\n\r\n")
        assert all_received(connection) == b""


def test_the_limit_on_items(shared):
    status, refusal = shared.ask(BATCH, batch([GOOD] * 1001))
    assert (status, refusal["error"]) == (413, "too-large") and "1,000" in refusal["message"]
    status, refusal = shared.ask(BATCH, {"curve": "P-256", "items": [GOOD.item] * 999 + [0]})
    assert status == 400 and refusal["message"].startswith("item 999")


def test_a_full_queue_refuses_at_once_and_loses_nothing(emulator):
    samples = signed(32)
    with service(emulator.device, setup=NO_RETESTS) as board:
        with held(emulator):
            waiting = [board.send(SINGLE, single(sample)) for sample in samples]
            assert board.has_queued(32)
            refused = board.send(SINGLE, single(GOOD)).getresponse()
            assert (refused.status, refused.getheader("Retry-After")) == (429, "1")
            assert json.load(refused)["error"] == "busy"

            # A client that leaves frees its place, and its work is not done.
            waiting.pop().close()
            assert board.has_queued(31)
            waiting.append(board.send(SINGLE, single(samples[-1])))
        assert [answer(each)[1]["valid"] for each in waiting] == verdicts(samples)
        assert board.metric("verifications_total") == 32
        assert board.metric("requests_total", code="499") == 1
        assert board.stop() == "pynq-ecc: stopping, with 0 requests queued\n"


def test_slow_clients_are_dropped(emulator):
    setup = "serving.HEADER_SECONDS = serving.BODY_SECONDS = 0.5"
    with service(emulator.device, setup=setup) as board, ExitStack() as stack:
        slow = [stack.enter_context(board.socket()) for _ in range(3)]
        slow[1].sendall(POST)
        slow[2].sendall(POST + b"Content-Length: 9\r\n\r\n{")
        assert [all_received(connection) for connection in slow] == [b""] * 3
        assert board.stop().count("\n") == 1


def test_slow_clients_shut_nobody_out(emulator):
    setup = f"{NO_RETESTS}; serving.HEADER_SECONDS = 1e4"
    with service(emulator.device, setup=setup) as board, ExitStack() as stack:
        with held(emulator):
            oldest = board.send(SINGLE, single(FORGED))
            assert board.has_queued(1)
            idle = [stack.enter_context(board.socket()) for _ in range(140)]
            assert all_received(idle[0]) == b""
            assert board.metric("connections") == 128
        assert answer(oldest) == (200, {"valid": False})
        assert board.ask(SINGLE, single(GOOD)) == (200, {"valid": True})


def is_refusing(board):
    try:
        board.socket().close()
    except ConnectionError:
        return True
    return False


def test_a_shutdown_answers_what_is_queued(emulator):
    samples = signed(4)
    with service(emulator.device, setup=NO_RETESTS) as board:
        kept = [board.send("/health") for _ in range(2)]
        assert all(connection.getresponse().read() for connection in kept)
        with held(emulator):
            waiting = [board.send(SINGLE, single(sample)) for sample in samples]
            assert board.has_queued(4)
            board.process.terminate()
            assert wait_until(lambda: is_refusing(board), PATIENCE)
            kept[0].request("POST", SINGLE, json.dumps(single(GOOD)))
            kept[1].request("GET", "/health")
            late = [answer(connection) for connection in kept]
            assert [(status, body["error"]) for status, body in late] == [(503, "stopping")] * 2
        assert [answer(each)[1]["valid"] for each in waiting] == verdicts(samples)
        assert board.process.wait(PATIENCE) == 0
        assert board.process.stderr.read() == "pynq-ecc: stopping, with 4 requests queued\n"


@pytest.mark.parametrize("grace", [0, 1e4], ids=["the grace ends", "a second signal"])
def test_a_shutdown_refuses_what_it_has_no_time_for(emulator, grace):
    with service(emulator.device, setup=f"{NO_RETESTS}; serving.GRACE_SECONDS = {grace}") as board:
        with held(emulator):
            begun = board.send(SINGLE, single(GOOD))
            assert board.has_queued(1)
            waiting = board.send(SINGLE, single(GOOD))
            assert board.has_queued(2)
            board.process.send_signal(signal.SIGINT)
            assert "stopping" in board.process.stderr.readline()
            if grace:
                board.process.terminate()
            assert answer(waiting)[1]["error"] == "stopping"
        assert answer(begun)[1]["error"] == "stopping"
        assert board.process.wait(PATIENCE) == 0 and board.process.stderr.read() == ""


@pytest.mark.parametrize("grace", [0, 1e4], ids=["the grace ends", "two signals at once"])
def test_a_shutdown_does_not_wait_for_a_batch_that_never_ends(emulator, grace):
    setup = (
        f"serving.GRACE_SECONDS = {grace}; import threading, pynq_ecc; "
        "pynq_ecc.Connection.verify_many = lambda *_: (print('begun'), threading.Event().wait())"
    )
    with service(emulator.device, setup=setup) as board:
        begun = board.send(BATCH, batch([GOOD]))
        assert board.process.stdout.readline() == "begun\n"
        with hung(board.process):
            board.process.terminate()
            if grace:
                board.process.send_signal(signal.SIGINT)
        assert answer(begun)[1]["error"] == "stopping"
        assert board.process.wait(PATIENCE) == 0
