"""Whatever its other clients do, the service answers a good one, within its memory.

Nothing is timed: a load lasts until the good client has its answers, under a cap on the service's
processor time. `pytest -s` prints the peaks.
"""

import itertools
import re
import resource
import socket
import ssl
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest

import pynq_ecc
from tests.pynq_driver.service.services import (
    BATCH,
    columns,
    held,
    service,
    signed,
    verdicts,
)

MIB = 1 << 20
MOST_BYTES = 200_000_000
SAMPLES = signed(4)
NUMBERS = itertools.count()


def head(token, *lines, start=f"POST {BATCH}"):
    fields = ("Host: board", f"Authorization: Bearer {token}", *lines)
    return "\r\n".join((f"{start} HTTP/1.1", *fields, "", "")).encode()


def posted(token, body):
    return head(token, f"Content-Length: {len(body)}") + body


def unfinished(token, *lines, **start):
    return head(token, f"Content-Length: {MIB}", *lines, **start)


CHUNKED = "Transfer-Encoding: chunked"
# What a client sends, given the token. None reads an answer.
LOADS = {
    "most of a body": lambda token: unfinished(token) + bytes(MIB - 1),
    "refused bodies": lambda token: posted(token, b'["' + b"x" * (MIB - 9) + "𝄞".encode() + b'"]'),
    "nested lists": lambda token: posted(token, b"[" + (b"[" * 99 + b"]" * 99 + b",") * 5000),
    "a long number": lambda token: posted(token, b"9" * MIB),
    "one-byte chunks": lambda _: head("", CHUNKED) + b"1\r\n \r\n" * 100_000,
    "a negative chunk": lambda _: head("", CHUNKED) + b"-1\r\n" + bytes(99),
    "a negative chunk after a refusal": lambda _: head("", CHUNKED, start="A /") + b"-1\r\n  ",
    "many headers": lambda _: unfinished("", *(f"{n:x}:" for n in range(2500))),
    "new long headers": lambda _: unfinished("", f"{next(NUMBERS):x<16000}: a"),
    "a long query": lambda _: unfinished("", start="POST /?" + "&".join(map(hex, range(2500)))),
    "a bad host": lambda _: b"GET / HTTP/1.1\r\nHost: a:" + b"9" * 9000 + b"\r\n\r\n",
    "pipelined requests": lambda token: head(token, start="GET /metrics") * 40,
    "questions about the health": lambda _: head("", "A: " + "b" * 16000, start="GET /health"),
}
# Without TLS around it: most of the longest ClientHello that OpenSSL takes.
HELLO = b"\1" + (131_000).to_bytes(3, "big") + bytes(7 * 2**14 - 4)
RECORDS = b"".join(b"\x16\3\1\x40\0" + HELLO[at:][: 2**14] for at in range(0, len(HELLO), 2**14))


def press(board, load, count, is_done, window):
    """Open at least `count` connections, of which the latest stay open."""
    tls = ssl.create_default_context(cafile=board.credentials.ca)
    opened = deque()
    for number in itertools.count():
        if number >= count and is_done.is_set():
            break
        with suppress(OSError):
            # From another host than the good client's.
            opened.append(socket.create_connection(("127.0.0.1", board.port), 5, ("127.0.0.2", 0)))
            if load:
                opened[-1] = tls.wrap_socket(opened[-1], server_hostname="127.0.0.1")
            opened[-1].sendall(LOADS[load](board.credentials.token) if load else RECORDS)
        if len(opened) > window:
            opened.popleft().close()
    for each in opened:
        each.close()


def peak_bytes(board):
    status = Path(f"/proc/{board.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10


def serve_under(board, loads, count, core=None):
    """Run the loads together. `core` is a context, in which the good client does not ask."""
    is_done, credentials = threading.Event(), board.credentials
    with ThreadPoolExecutor(len(loads)) as threads:
        pressing = [
            threads.submit(press, board, load, count, is_done, 140 // len(loads)) for load in loads
        ]
        try:
            with core or nullcontext():
                if core:
                    is_done.set()
                    pressing[0].result()
            with pynq_ecc.remote(board.url, credentials.token, credentials.ca) as good:
                for _ in range(3):
                    assert good.verify_many(*columns(SAMPLES), "P-256") == verdicts(SAMPLES)
        finally:
            is_done.set()
        for each in pressing:
            each.result()
    print(
        f"{peak_bytes(board) / 1e6:.0f} MB at most, after {loads[0] if len(loads) == 1 else 'all'}"
    )
    assert peak_bytes(board) < MOST_BYTES


def capped(board, seconds):
    resource.prlimit(board.process.pid, resource.RLIMIT_CPU, (seconds, seconds))
    resource.prlimit(board.process.pid, resource.RLIMIT_DATA, (1 << 30, 1 << 30))


def assert_quiet(board):
    assert re.fullmatch(r"pynq-ecc: stopping, with \d+ requests queued\n", board.stop())


def test_a_little_of_every_load(emulator, credentials):
    with service(emulator.device, credentials) as board:
        capped(board, 20)
        serve_under(board, [*LOADS, None], 3)
        serve_under(board, ["most of a body"], 250)
        assert_quiet(board)


@pytest.mark.slow
def test_each_load_and_then_all_together(emulator, credentials):
    setup = "from pynq_ecc._spec.backends import TIMEOUTS; TIMEOUTS['csim'] = 1e4"
    with service(emulator.device, credentials, setup=setup, tests_ed25519=True) as board:
        capped(board, 400)
        for load in (*LOADS, None):
            is_large = load in (
                "refused bodies",
                "nested lists",
                "a long number",
                "one-byte chunks",
            )
            serve_under(board, [load], 200 if is_large else 1280)
        serve_under(board, ["questions about the health"], 3000, held(emulator))
        serve_under(board, ["refused bodies"], 100, held(emulator))
        serve_under(board, [*LOADS, None], 100)
        assert_quiet(board)
