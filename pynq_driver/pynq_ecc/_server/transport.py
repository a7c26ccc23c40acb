"""The client's requests: connections that it keeps, retries, and the cause of each failure."""

import http.client
import json
import os
import random
import ssl
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from .._ecc.plain_inputs import wrong_type
from .._errors import DeviceError, InvalidInput
from .._files import MIB, FilePath, read_file
from .protocol import INVALID_INPUT, checked_token, is_loopback

CONNECT_SECONDS = 5.0
ANSWER_SECONDS = 60.0
# For so long a request is tried again: after a failure, and while the queue is full.
FAILURE_SECONDS = 10.0
BUSY_SECONDS = 60.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0
_MOST_ANSWER_BYTES = 64 << 10
_MOST_MESSAGE_CHARACTERS = 300


class _Passing(DeviceError):
    """A failure that another attempt may not meet."""


class _Busy(_Passing):
    """The queue is full."""


class _TimedOut(_Passing):
    """No answer came in time."""


def _tls(ca: FilePath | None) -> ssl.SSLContext:
    if ca is None:
        return ssl.create_default_context()
    if not isinstance(ca, str | os.PathLike):
        raise wrong_type("ca", "the path of a PEM file", ca)
    read_file(ca, 8 * MIB, "the file `ca`")
    try:
        return ssl.create_default_context(cafile=ca)
    except ssl.SSLError:
        raise InvalidInput(f"{ca} holds no certificate, as PEM in ASCII") from None


class Transport:
    """Posts JSON to one address. It uses no proxy, and follows no redirection."""

    def __init__(self, url: object, token: object, ca: FilePath | None) -> None:
        if not isinstance(url, str):
            raise wrong_type("url", "text such as 'https://board:8384'", url)
        # No error repeats the URL, which may hold a password.
        try:
            parts = urlsplit(url.strip())
            self._host, port = parts.hostname or "", parts.port
            self._host.encode("idna")
        except ValueError:
            raise InvalidInput("url has no valid host and port") from None
        if parts.scheme not in ("http", "https") or not self._host:
            raise InvalidInput("url must be such as https://board:8384 or http://127.0.0.1:8384")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise InvalidInput("url takes no user or query: pass the token as token=")
        if not all("!" <= character <= "~" for character in self._host + parts.path):
            raise InvalidInput("url must be in ASCII, without spaces")
        if parts.scheme == "http" and (ca is not None or not is_loopback(self._host)):
            raise InvalidInput("url must be https, with ca= or off loopback: http can be forged")
        self._tls = _tls(ca) if parts.scheme == "https" else None
        self._port, self._prefix = port or (443 if self._tls else 80), parts.path.rstrip("/")
        self.url = f"{parts.scheme}://{parts.netloc}{self._prefix}"
        self._headers = {"Content-Type": "application/json"}
        if token is not None:
            if not isinstance(token, str | bytes):
                raise wrong_type("token", "text", token)
            self._headers["Authorization"] = f"Bearer {checked_token(token, 'token')}"
        self._idle: list[tuple[int, http.client.HTTPConnection]] = []
        self._is_closed = False
        self._answered_at = 0.0

    def post(self, route: str, body: bytes, unwanted: threading.Event) -> object:
        """Return the answer's `valid`. A request changes nothing, so it is safe to repeat."""
        began, pause = time.monotonic(), _FIRST_PAUSE
        attempts = 0
        while True:
            attempts, sent_at = attempts + 1, time.monotonic()
            try:
                return self._post_once(route, body)
            except _Passing as failure:
                if isinstance(failure, _TimedOut) and self._answered_at > sent_at:
                    began, attempts = time.monotonic(), 0  # it waited behind our other requests
                patience = BUSY_SECONDS if isinstance(failure, _Busy) else FAILURE_SECONDS
                is_late = attempts > 1 and time.monotonic() - began > patience
                if is_late or unwanted.wait(random.uniform(pause / 2, pause)):
                    raise DeviceError(f"{failure} (after {attempts} attempts)") from None
            pause = min(2 * pause, _LONGEST_PAUSE)

    def greet(self, route: str, body: bytes) -> object | None:
        """Post once. Return None if the service is there, but busy."""
        try:
            return self._post_once(route, body)
        except _Busy:
            return None
        except _Passing as failure:
            raise DeviceError(str(failure)) from None

    def _post_once(self, route: str, body: bytes) -> object:
        connection = self._connection()
        try:
            status, data = self._exchange(connection, route, body)
        except BaseException:
            connection.close()
            raise
        self._idle.append((os.getpid(), connection))
        if self._is_closed:
            self.close()
        return self._meaning(status, data)

    def close(self) -> None:
        """Close every connection, and refuse further requests."""
        self._is_closed = True
        self._drop_idle()

    def _drop_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop()[1].close()

    def _connection(self) -> http.client.HTTPConnection:
        if self._is_closed:
            raise DeviceError("the connection is closed")
        with suppress(IndexError):
            while True:
                owner, connection = self._idle.pop()
                if owner == os.getpid():  # or a forked child could read its parent's verdicts
                    return connection
                connection.close()
        if self._tls:
            return http.client.HTTPSConnection(
                self._host, self._port, timeout=CONNECT_SECONDS, context=self._tls
            )
        return http.client.HTTPConnection(self._host, self._port, timeout=CONNECT_SECONDS)

    def _exchange(
        self, connection: http.client.HTTPConnection, route: str, body: bytes
    ) -> tuple[int, bytes]:
        doing, seconds = "cannot reach", CONNECT_SECONDS
        try:
            if connection.sock is None:
                connection.connect()
            doing, seconds = "no answer from", ANSWER_SECONDS
            connection.sock.settimeout(seconds)
            with suppress(ConnectionError, ssl.SSLEOFError):  # an early refusal may be waiting
                connection.request("POST", self._prefix + route, body, self._headers)
            response = connection.getresponse()
            data = response.read(_MOST_ANSWER_BYTES)
            if response.length and len(data) < _MOST_ANSWER_BYTES:
                raise http.client.IncompleteRead(data)
            if not response.isclosed():
                connection.close()
            return response.status, data
        except ssl.SSLCertVerificationError as error:
            raise DeviceError(
                f"the certificate of {self.url} is refused: {error.verify_message}. It must name "
                "that host, and come from the authority in ca= or one that this machine trusts"
            ) from None
        except (OSError, http.client.HTTPException) as error:
            self._drop_idle()  # they have probably gone the same way
            kind = _TimedOut if isinstance(error, TimeoutError) else _Passing
            raise kind(f"{doing} {self.url}: {self._cause(error, seconds)}") from None

    def _cause(self, error: Exception, seconds: float) -> str:
        # Without TLS, the service takes a handshake for a request, and waits for the rest.
        if isinstance(error, ssl.SSLError) or "handshake" in str(error):
            cause = getattr(error, "reason", "timed out")
            return f"TLS failed ({cause}). Without --cert the service takes http://"
        if isinstance(error, TimeoutError):
            return f"timed out after {seconds:g} s"
        if isinstance(error, ConnectionResetError | http.client.HTTPException):
            return "the connection broke" + ". With --cert it takes https://" * (not self._tls)
        return str(getattr(error, "strerror", None) or error)

    def _meaning(self, status: int, data: bytes) -> object:
        document: Any = None
        with suppress(RecursionError, ValueError):
            document = json.loads(data)
        document = document if isinstance(document, dict) else {}
        if status == 200 and "valid" in document:
            self._answered_at = time.monotonic()
            return document["valid"]
        message = str(document.get("message", ""))[:_MOST_MESSAGE_CHARACTERS]
        if status == 400 and document.get("error") == INVALID_INPUT:
            raise InvalidInput(f"{self.url} refuses the request: {message}")
        if not message:
            phrase = http.client.responses.get(status, "unknown")
            message = f"{phrase}, from a proxy or from something that is not `pynq-ecc serve`"
        kind = _Busy if status == 429 else _Passing if status in (502, 503, 504) else DeviceError
        raise kind(f"{self.url} answers {status}: {message}")
