"""The client's requests: which are tried again, and the cause of each failure."""

import http.client
import json
import os
import ssl
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import tenacity
from urllib3 import HTTPConnectionPool, exceptions

from .._ecc.plain_inputs import wrong_type
from .._errors import DeviceError, InvalidInput
from .._files import MIB, FilePath, read_file
from .pools import NoHandshake, new_pool
from .protocol import INVALID_INPUT, checked_token, is_loopback

CONNECT_SECONDS = 5.0
ANSWER_SECONDS = 60.0
# For so long a request is tried again: after a failure, and while the queue is full.
FAILURE_SECONDS = 10.0
BUSY_SECONDS = 60.0
_PAUSES = tenacity.wait_random_exponential(multiplier=0.02, max=1.0) + tenacity.wait_fixed(0.01)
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
        self._pools: dict[int, HTTPConnectionPool] = {}
        self._is_closed = False
        self._answered_at = 0.0

    def post(self, route: str, body: bytes, unwanted: threading.Event) -> object:
        """Return the answer's `valid`. A request changes nothing, so it is safe to repeat."""
        began, attempts = time.monotonic(), 0

        def attempt() -> object:
            nonlocal began, attempts
            attempts, sent_at = attempts + 1, time.monotonic()
            try:
                return self._post_once(route, body)
            except _TimedOut:
                if self._answered_at > sent_at:  # it waited behind our other requests
                    began, attempts = time.monotonic(), 0
                raise

        def is_over(retry_state: Any) -> bool:
            is_busy = isinstance(retry_state.outcome.exception(), _Busy)
            patience = BUSY_SECONDS if is_busy else FAILURE_SECONDS
            return unwanted.is_set() or (attempts > 1 and time.monotonic() - began > patience)

        passing = tenacity.retry_if_exception_type(_Passing)
        retrying = tenacity.Retrying(retry=passing, stop=is_over, wait=_PAUSES, reraise=True)
        try:
            return retrying(attempt)
        except _Passing as failure:
            raise DeviceError(f"{failure} (after {attempts} attempts)") from None

    def greet(self, route: str, body: bytes) -> object | None:
        """Post once. Return None if the service is there, but busy."""
        try:
            return self._post_once(route, body)
        except _Busy:
            return None
        except _Passing as failure:
            raise DeviceError(str(failure)) from None

    def close(self) -> None:
        """Close every connection, and refuse further requests."""
        self._is_closed = True
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def _pool(self) -> HTTPConnectionPool:
        """Return this process's pool. In its parent's, a child could read the wrong verdicts."""
        if self._is_closed:
            raise DeviceError("the connection is closed")
        return self._pools.get(os.getpid()) or self._pools.setdefault(
            os.getpid(), new_pool(self._host, self._port, self._tls, CONNECT_SECONDS)
        )

    def _post_once(self, route: str, body: bytes) -> object:
        try:
            status, data = self._exchange(route, body)
        except (exceptions.HTTPError, NoHandshake, OSError) as error:
            raise self._failure(error) from None
        return self._meaning(status, data)

    def _exchange(self, route: str, body: bytes) -> tuple[int, bytes]:
        response = self._pool().urlopen(
            "POST",
            self._prefix + route,
            body,
            self._headers,
            redirect=False,
            timeout=ANSWER_SECONDS,
            preload_content=False,
            decode_content=False,
            enforce_content_length=True,
        )
        data = b""
        for part in response.stream(_MOST_ANSWER_BYTES, decode_content=False):
            data += part
            if len(data) >= _MOST_ANSWER_BYTES:
                response.close()
                break
        response.release_conn()
        return response.status, data[:_MOST_ANSWER_BYTES]

    def _failure(self, error: Exception) -> DeviceError:
        unreached, unanswered = f"cannot reach {self.url}", f"no answer from {self.url}"
        if isinstance(error, exceptions.SSLError | NoHandshake):
            cause = error.args[0] if error.args else None
            if isinstance(cause, ValueError):  # as both Python's and urllib3's refusals are
                return DeviceError(
                    f"the certificate of {self.url} is refused: "
                    f"{getattr(cause, 'verify_message', 'Hostname mismatch')}. It must name that "
                    "host, and come from the authority in ca= or one that this machine trusts"
                )
            # Without TLS, the service takes a handshake for a request, and waits for the rest.
            reason = getattr(cause, "reason", "timed out")
            return _Passing(
                f"{unreached}: TLS failed ({reason}). Without --cert the service takes http://"
            )
        if isinstance(error, exceptions.NewConnectionError):
            return _Passing(f"{unreached}: {getattr(error.__context__, 'strerror', None) or error}")
        if isinstance(error, exceptions.ConnectTimeoutError):
            return _TimedOut(f"{unreached}: timed out after {CONNECT_SECONDS:g} s")
        is_sending_late = isinstance(error.__context__, TimeoutError)
        if isinstance(error, exceptions.ReadTimeoutError) or is_sending_late:
            return _TimedOut(f"{unanswered}: timed out after {ANSWER_SECONDS:g} s")
        hint = "" if self._tls else ". With --cert it takes https://"
        return _Passing(f"{unanswered}: the connection broke{hint}")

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
