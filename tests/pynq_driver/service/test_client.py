"""`pynq_ecc.remote`, on the service and on a stand-in that answers as it is told."""

import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from inspect import signature

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, utils

import pynq_ecc
from pynq_ecc import DeviceError, InvalidInput
from pynq_ecc._server import client, transport
from tests.pynq_driver.processes import fork, succeeds
from tests.pynq_driver.service.services import BATCH, PAGE, columns, service, signed, verdicts

GOOD, FORGED = signed(2)
R, S = utils.decode_dss_signature(GOOD.signature)
ARGUMENTS = (GOOD.key, GOOD.digest, GOOD.signature, "P-256")
CALLS = ("verify", "verify_many", "verify_ed25519")


@pytest.fixture(scope="module")
def board(shared):
    with pynq_ecc.remote(shared.url) as connection:
        yield connection


def outcome(call, *arguments):
    try:
        return call(*arguments)
    except InvalidInput as error:
        return str(error)


def test_the_manuals_example_runs(shared):
    example = re.search(r"```python\n(.*?)```", PAGE, re.S)[1]
    before = shared.metric("verifications_total", valid="true")
    exec(example.replace("http://127.0.0.1:8384", shared.url), {})
    assert shared.metric("verifications_total", valid="true") == before + 1


def test_its_calls_are_the_local_ones(board, ecc):
    assert {name for name in dir(board) if not name.startswith("_")} == {*CALLS, "close"}
    for name in CALLS:
        assert signature(getattr(board, name)) == signature(getattr(ecc, name))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (0, GOOD.key.public_numbers()),
        (0, FORGED.key),
        (0, (1, 2)),
        (0, None),
        (0, signed(1, "P-384")[0].key),
        (0, ec.derive_private_key(5, ec.SECP256R1())),
        (1, bytearray(GOOD.digest[:32])),
        (1, GOOD.digest[:31]),
        (1, b""),
        (1, GOOD.digest.hex()),
        (2, (R, S)),
        (2, R.to_bytes(32, "big") + S.to_bytes(32, "big")),
        (2, (-R, S)),
        (2, (R + (1 << 256), S)),
        (2, (R, 1 << 10**7)),
        (2, utils.encode_dss_signature(1 << 225, 1 << 225)),
        (2, b"\x30"),
        (3, "P-521"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_it_answers_or_refuses_as_a_local_connection(board, ecc, place, value):
    *item, curve = (*ARGUMENTS[:place], value, *ARGUMENTS[place + 1 :])
    assert outcome(board.verify, *item, curve) == outcome(ecc.verify, *item, curve)
    lists = [[good, each] for good, each in zip(ARGUMENTS, item, strict=False)]
    assert outcome(board.verify_many, *lists, curve) == outcome(ecc.verify_many, *lists, curve)


def test_a_long_batch_is_split_and_keeps_its_order(board, shared, monkeypatch):
    monkeypatch.setattr(client, "ITEMS_A_REQUEST", 7)
    samples, before = signed(60), shared.metric("requests_total", route=BATCH)
    keys, digests, signatures = columns(samples)
    assert board.verify_many(iter(keys), digests, signatures, "P-256") == verdicts(samples)
    assert shared.metric("requests_total", route=BATCH) == before + 9
    assert board.verify_many([], [], []) == []
    with pytest.raises(InvalidInput, match="item 9: digest is empty"):
        board.verify_many(keys, [*digests[:9], b"", *digests[10:]], signatures, "P-256")
    with pytest.raises(InvalidInput, match="60 points but 59 digests"):
        board.verify_many(keys, digests[1:], signatures, "P-256")


def test_a_progress_bar_on_request(board, capsys):
    board.verify_many(*columns([GOOD, FORGED]), "P-256")
    assert capsys.readouterr().err == ""
    board.verify_many(*columns([GOOD, FORGED]), "P-256", progress=True)
    assert "2/2" in capsys.readouterr().err


def test_threads_and_forked_children_get_their_own_answers(board):
    def work(sample):
        for _ in range(10):
            assert (
                board.verify(sample.key, sample.digest, sample.signature, "P-256") is sample.valid
            )

    work(GOOD)
    children = [fork(lambda sample=sample: work(sample)) for sample in (GOOD, FORGED)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, signed(4)))
    assert all(map(succeeds, children))


def test_it_outlasts_a_restart_of_the_service(emulator):
    with service(emulator.device) as first, pynq_ecc.remote(first.url) as board:
        first.stop()
        with service(emulator.device, None, f"--port={first.port}"):
            assert board.verify(*ARGUMENTS)
    with pytest.raises(DeviceError, match="the connection is closed"):
        board.verify(*ARGUMENTS)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("127.0.0.1:8384",), "url must be such as"),
        (("https://127.0.0.1:secret",), "no valid host and port"),
        (("https://me:secret@127.0.0.1",), "pass the token as token="),
        (("https://127.0.0.1/?token=secret",), "pass the token as token="),
        (("https://127.0.0.1/a b",), "without spaces"),
        (("http://192.0.2.1",), "must be https"),
        (("http://127.0.0.1", None, __file__), "must be https"),
        (("https://127.0.0.1", None, __file__), "holds no certificate"),
        (("https://127.0.0.1", None, "secret"), "cannot read the file `ca`"),
        (("https://127.0.0.1", "secret" * 4 + "\r\nHost: x"), "token must be one line"),
        (("https://127.0.0.1", 5), "token must be text, not int"),
        ((None,), "url must be text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_address_is_refused_before_any_connection(arguments, cause, monkeypatch):
    monkeypatch.delattr(socket, "create_connection")
    with pytest.raises(InvalidInput, match=cause) as refusal:
        pynq_ecc.remote(*arguments)
    assert "secret" not in str(refusal.value)


def test_nothing_listening_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(DeviceError, match=r"cannot reach http://127.*: Connection refused"):
            pynq_ecc.remote(f"http://127.0.0.1:{unused.getsockname()[1]}")


def reply(status, document, length=None):
    body = document if isinstance(document, bytes) else json.dumps(document).encode()
    head = f"HTTP/1.1 {status} -\r\nConnection: close\r\nLocation: /elsewhere\r\n"
    return f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body


@contextmanager
def stand_in(*replies):
    """Yield a client, and the requests so far. The last reply repeats, and None never comes."""
    script, requests, ended = [reply(200, {"valid": []}), *replies], [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            data = script.pop(0) if len(script) > 1 else script[0]
            self.wfile.write(data) if data is not None else ended.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            with pynq_ecc.remote(f"http://127.0.0.1:{server.server_port}/boards/") as board:
                requests.clear()
                yield board, requests
        finally:
            ended.set()
            server.shutdown()


def test_what_may_pass_is_tried_again():
    passing = [b"", reply(200, b'{"valid": true}', 99), reply(429, {}), reply(502, b"<html>")]
    with stand_in(*passing, reply(503, {}), reply(200, {"valid": False})) as (board, requests):
        assert board.verify(*ARGUMENTS) is False
    assert len(requests) == 6 and len(set(requests)) == 1
    assert requests[0][0] == "/boards/v1/ecdsa/verify"


@pytest.mark.parametrize(
    ("answer", "cause", "is_repeated"),
    [
        (reply(200, {"valid": "false"}), "a verdict for each item", False),
        (reply(200, {"valid": [1, 0]}), "a verdict for each item", False),
        (reply(200, {"valid": [True]}), "a verdict for each item", False),
        (reply(200, {"valid": [True] * 3}), "a verdict for each item", False),
        (reply(200, b"<html>"), "not `pynq-ecc serve`", False),
        (reply(200, b" " * 10**5), "not `pynq-ecc serve`", False),
        (reply(302, {}), "302: Found", False),
        (reply(400, b"<html>"), "400: Bad Request, from a proxy", False),
        (reply(500, {"valid": [True, True]}), "500: Internal Server Error", False),
        (reply(429, {"message": "full"}), r"429: full \(after \d+ attempts\)", True),
        (reply(504, b""), "504: Gateway Timeout", True),
        (b"", "the connection broke", True),
        (None, "no answer from .*: timed out", True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_other_answer_passes_for_a_verdict(answer, cause, is_repeated, monkeypatch):
    with stand_in(answer) as (board, requests):
        for name in ("FAILURE_SECONDS", "BUSY_SECONDS", *["ANSWER_SECONDS"] * (answer is None)):
            monkeypatch.setattr(transport, name, 0.2)
        with pytest.raises(DeviceError, match=cause):
            board.verify_many(*columns([GOOD, FORGED]), "P-256")
    assert (len(requests) > 1) == is_repeated


def test_a_time_out_behind_its_own_requests_does_not_count(monkeypatch):
    good = reply(200, {"valid": [True]})
    with stand_in(None, good, None, good) as (board, requests):
        monkeypatch.setattr(client, "ITEMS_A_REQUEST", 1)
        monkeypatch.setattr(transport, "FAILURE_SECONDS", 0)
        monkeypatch.setattr(transport, "ANSWER_SECONDS", 2)
        assert board.verify_many(*columns([GOOD, GOOD]), "P-256") == [True, True]
    assert len(requests) == 4


def test_a_private_key_is_never_sent():
    private = ec.derive_private_key(5, ec.SECP256R1())
    with stand_in(reply(200, {"valid": True})) as (board, requests):
        for secret in (private, private.private_numbers(), 5, b"\5" * 32):
            with pytest.raises(InvalidInput):
                board.verify(secret, *ARGUMENTS[1:])
    assert requests == []
