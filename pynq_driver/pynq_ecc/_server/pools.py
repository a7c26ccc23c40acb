"""urllib3's pools of connections, with one time-out for connecting and another for the answer."""

import ssl
from typing import Any

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

_MOST_IDLE = 32


class NoHandshake(Exception):
    """The port is open, but TLS's handshake timed out."""


def new_pool(
    host: str, port: int, tls: ssl.SSLContext | None, connect_seconds: float
) -> HTTPConnectionPool:
    """Return a pool that tries each request once. A request's time-out starts once it is connected.

    By itself, urllib3 gives sending the time-out of connecting, and reports a stalled handshake
    as a late answer.
    """
    base: Any = HTTPSConnection if tls else HTTPConnection

    class Connection(base):  # type: ignore[misc]
        timeout: float

        def connect(self) -> None:
            answer_seconds, self.timeout = self.timeout, connect_seconds
            try:
                super().connect()
            except TimeoutError:  # that of TCP has become a ConnectTimeoutError by now
                raise NoHandshake from None
            self.timeout = answer_seconds
            self.sock.settimeout(answer_seconds)

    options: dict[str, Any] = {"maxsize": _MOST_IDLE, "retries": False}
    pool: HTTPConnectionPool
    if tls:
        # urllib3 checks the name instead, as its release on the boards tells Python no IP address.
        tls.check_hostname = False
        pool = HTTPSConnectionPool(host, port, ssl_context=tls, assert_hostname=host, **options)
    else:
        pool = HTTPConnectionPool(host, port, **options)
    pool.ConnectionCls = Connection
    return pool
