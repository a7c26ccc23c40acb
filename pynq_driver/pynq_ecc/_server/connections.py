"""The limits on connections, and on requests before they reach a route."""

import asyncio
from collections import Counter
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPHeaders, HTTPMessageDelegate
from tornado.iostream import IOStream, StreamClosedError

from .handlers import Service, application
from .memory import CONNECTION_BYTES

MOST_CONNECTIONS = 128
MOST_HEADER_BYTES = 16 << 10
MOST_HEADERS = 100  # each takes a hundred times its few bytes, once it is parsed
_READ_BYTES = 16 << 10  # a record of TLS


class _Request(HTTPMessageDelegate):
    """Passes a request on to its route, and keeps Tornado from reading it without a pause.

    Tornado reads for as long as data is at hand, even a closed connection's, and serves nobody
    else meanwhile. Only an exception ends that.
    """

    def __init__(self, route: HTTPMessageDelegate, stream: IOStream) -> None:
        self._route, self._stream = route, stream
        self._is_routed = self._has_data = False

    async def headers_received(self, start_line: Any, headers: HTTPHeaders) -> None:
        if sum(1 for _ in headers.get_all()) > MOST_HEADERS:
            headers.clear()
            self._stream.close()
        self._stop_if_closed()
        # No route takes a query, and a parsed one is large.
        start_line = start_line._replace(path=start_line.path.partition("?")[0])
        prepared = self._route.headers_received(start_line, headers)
        self._is_routed = True
        if prepared:
            await prepared
        self._stop_if_closed()

    async def data_received(self, chunk: bytes) -> None:
        if self._has_data:
            await asyncio.sleep(0)
        self._has_data = True
        self._route.data_received(chunk)
        self._stop_if_closed()

    def finish(self) -> None:
        self._route.finish()

    def on_connection_close(self) -> None:
        if self._is_routed:
            self._route.on_connection_close()

    def _stop_if_closed(self) -> None:
        if self._stream.closed():
            raise StreamClosedError


class Server(HTTPServer):
    """Makes room for a new connection by closing a quiet one, so slow clients shut nobody out."""

    def initialize(  # type: ignore[override]
        self, service: Service, header_seconds: float, body_seconds: float
    ) -> None:
        super().initialize(
            application(service),
            ssl_options=service.access.tls,
            max_header_size=MOST_HEADER_BYTES,
            idle_connection_timeout=header_seconds,
            body_timeout=body_seconds,
            chunk_size=_READ_BYTES,
            max_buffer_size=8 * _READ_BYTES,
            max_body_size=1 << 62,  # the handlers hold the limit, and can say what it is
        )
        self._service = service
        self._hosts: dict[IOStream, str] = {}  # the one that was served last comes last
        service.metrics.connections.set_function(lambda: len(self._hosts))

    def handle_stream(self, stream: IOStream, address: Any) -> None:
        if len(self._hosts) >= MOST_CONNECTIONS:
            self._close_one()
        self._hosts[stream] = address[0]
        super().handle_stream(stream, address)

    def _close_one(self) -> None:
        """Close the quietest connection of the host that has most, unless its request is queued."""
        idle = [stream for stream in self._hosts if stream not in self._service.answering]
        counts = Counter(self._hosts[stream] for stream in idle)
        quietest = max(idle, key=lambda stream: counts[self._hosts[stream]])
        del self._hosts[quietest]
        quietest.close()

    def start_request(self, server_conn: Any, request_conn: Any) -> HTTPMessageDelegate:
        if (stream := server_conn.stream) in self._hosts:
            self._hosts[stream] = self._hosts.pop(stream)
        return _Request(super().start_request(server_conn, request_conn), stream)

    def on_close(self, server_conn: Any) -> None:
        self._hosts.pop(server_conn.stream, None)
        super().on_close(server_conn)
        self._service.memory.count_garbage(CONNECTION_BYTES)
