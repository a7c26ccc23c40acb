"""Services on loopback, plain requests to them, and signatures that OpenSSL has judged."""

import hashlib
import http.client
import json
import os
import re
import signal
import socket
import ssl
import subprocess
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from prometheus_client.parser import text_string_to_metric_families

from flow.support.paths import ROOT
from pynq_ecc._device.waiting import wait_until
from tests.pynq_driver.processes import PATIENCE, python, running

PAGE = (ROOT / "docs" / "service.md").read_text()
SINGLE, BATCH = "/v1/ecdsa/verify", "/v1/ecdsa/verify-many"


@dataclass
class Credentials:
    folder: Path

    @property
    def token(self):
        return (self.folder / "token").read_text().strip()

    @property
    def ca(self):
        return self.folder / "board.crt"

    @property
    def options(self):
        files = {"cert": "board.crt", "key": "board.key", "token-file": "token"}
        return [f"--{option}={self.folder / name}" for option, name in files.items()]


def make_credentials(folder):
    """Type the manual's commands, with more names for the certificate."""
    commands = re.search(r"(umask 077\n.*?)pynq-ecc serve", PAGE, re.S)[1]
    commands = commands.replace("DNS:pynq", "DNS:pynq,IP:127.0.0.1,IP:198.51.100.1")
    subprocess.run(["sh", "-ec", commands], cwd=folder, check=True, capture_output=True)
    return Credentials(folder)


@dataclass
class Endpoint:
    url: str
    credentials: Credentials | None = None

    @property
    def port(self):
        return urlsplit(self.url).port

    def connection(self):
        if self.credentials:
            tls = ssl.create_default_context(cafile=self.credentials.ca)
            return http.client.HTTPSConnection("127.0.0.1", self.port, context=tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE)

    def send(self, route, body=None, headers=None):
        """Return a connection whose request is on its way."""
        if headers is None and self.credentials:
            headers = {"Authorization": f"Bearer {self.credentials.token}"}
        connection = self.connection()
        data = json.dumps(body) if isinstance(body, dict | list) else body
        connection.request("GET" if body is None else "POST", route, data, headers or {})
        return connection

    def ask(self, *request, **options):
        return answer(self.send(*request, **options))

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.ask("/metrics")[1])
        samples = [s for f in families for s in f.samples if s.name == f"pynq_ecc_service_{name}"]
        return sum(s.value for s in samples if labels.items() <= s.labels.items())


def answer(connection):
    with closing(connection):
        response = connection.getresponse()
        text = response.read().decode()
    is_json = response.getheader("Content-Type") == "application/json"
    return response.status, json.loads(text) if is_json else text


@dataclass
class Service(Endpoint):
    process: subprocess.Popen = None

    def stop(self):
        """Return its log, once it has ended cleanly."""
        self.process.terminate()
        log = self.process.communicate(timeout=PATIENCE)[1]
        assert self.process.returncode == 0, log
        return log

    def has_queued(self, count):
        return wait_until(lambda: self.metric("queued_requests") == count, PATIENCE)


@contextmanager
def service(device, credentials=None, *options, setup="", enter=(), tests_ed25519=False):
    """Run the command. `setup` is Python that runs first, to shorten a time-out.

    Compiling Ed25519's program is a third of the start, so most services here go without its test.
    """
    program = python(f"""
        import sys
        from pynq_ecc.__main__ import main
        from pynq_ecc._server import core_queue, serving, verdicts
        if not {tests_ed25519}:
            verdicts._accepts_ed25519 = lambda ecc: None
        {setup}
        sys.exit(main())
    """)
    words = ["serve", "--port=0", *(credentials.options if credentials else ()), *options]
    with running([*enter, *program, *words], device, stderr=subprocess.PIPE) as process:
        line = process.stdout.readline()
        assert line.startswith("serving "), process.stderr.read()
        yield Service(line.split()[-1], credentials, process)


# So that /metrics answers while the core is held.
NO_RETESTS = "core_queue._TEST_SECONDS = 1e9"


@contextmanager
def held(emulator):
    """Keep the core from answering."""
    os.kill(emulator.core.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(emulator.core.pid, signal.SIGCONT)


@dataclass(frozen=True)
class Signed:
    key: ec.EllipticCurvePublicKey
    digest: bytes
    signature: bytes
    valid: bool

    @property
    def item(self):
        form = (serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint)
        parts = {"key": self.key.public_bytes(*form), "digest": self.digest}
        return {name: data.hex() for name, data in (parts | {"signature": self.signature}).items()}


@cache
def signed(count, curve="P-256", seed=0):
    """Return OpenSSL's signatures. The first is good, the second forged, and then either."""
    random, samples = Random(seed), []
    domain = ec.SECP256R1() if curve == "P-256" else ec.SECP384R1()
    for index in range(count):
        key, message = ec.derive_private_key(random.getrandbits(250), domain), random.randbytes(9)
        valid = index == 0 or (index > 1 and random.random() < 0.5)
        signature = key.sign(message + b"!" * (not valid), ec.ECDSA(hashes.SHA384()))
        samples.append(Signed(key.public_key(), hashlib.sha384(message).digest(), signature, valid))
    return samples


def single(sample, curve="P-256"):
    return {"curve": curve, **sample.item}


def batch(samples, curve="P-256"):
    return {"curve": curve, "items": [sample.item for sample in samples]}


def columns(samples):
    return [[getattr(s, name) for s in samples] for name in ("key", "digest", "signature")]


def verdicts(samples):
    return [sample.valid for sample in samples]
