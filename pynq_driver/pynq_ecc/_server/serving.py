"""The service's life: its connections, and its shutdown."""

import asyncio
import logging
import signal
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.iostream import IOStream

from .._connect import Connection
from .access import Access
from .core_queue import CoreQueue, log
from .handlers import Service, application
from .metrics import Metrics
from .protocol import MOST_BODY_BYTES

MOST_CONNECTIONS = 128
MOST_HEADER_BYTES = 16 << 10
HEADER_SECONDS = 10.0  # also between requests, and for the TLS handshake
BODY_SECONDS = 30.0
GRACE_SECONDS = 10.0
_FLUSH_SECONDS = 0.05


class _Server(HTTPServer):
    """Makes room for a new connection by closing the quietest, so slow clients shut nobody out."""

    def initialize(self, service: Service) -> None:  # type: ignore[override]
        super().initialize(
            application(service),
            ssl_options=service.access.tls,
            max_header_size=MOST_HEADER_BYTES,
            idle_connection_timeout=HEADER_SECONDS,
            body_timeout=BODY_SECONDS,
            max_buffer_size=MOST_BODY_BYTES,
            max_body_size=1 << 62,  # the handlers hold the limit, and can say what it is
        )
        self._service = service
        self._streams: dict[IOStream, None] = {}  # the one that was served last comes last
        service.metrics.connections.set_function(lambda: len(self._streams))

    def handle_stream(self, stream: IOStream, address: Any) -> None:
        if len(self._streams) >= MOST_CONNECTIONS:
            quietest = next(each for each in self._streams if each not in self._service.answering)
            del self._streams[quietest]
            quietest.close()
        self._streams[stream] = None
        super().handle_stream(stream, address)

    def start_request(self, server_conn: Any, request_conn: Any) -> Any:
        if (stream := server_conn.stream) in self._streams:
            self._streams[stream] = self._streams.pop(stream)
        return super().start_request(server_conn, request_conn)

    def on_close(self, server_conn: Any) -> None:
        self._streams.pop(server_conn.stream, None)
        super().on_close(server_conn)


async def _drain(queue: CoreQueue, hurry: asyncio.Event) -> None:
    """Give the queued requests their time, and refuse those that are left."""
    hurried = asyncio.create_task(hurry.wait())
    finished = asyncio.gather(*queue.jobs, return_exceptions=True)
    either: list[asyncio.Future[Any]] = [hurried, finished]
    await asyncio.wait(either, timeout=GRACE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    hurried.cancel()
    for job in queue.jobs:
        job.cancel()
    await finished
    await asyncio.sleep(_FLUSH_SECONDS)


async def _serve(ecc: Connection, access: Access) -> None:
    metrics, signalled = Metrics(), asyncio.Event()
    service = Service(access, CoreQueue(ecc, metrics), metrics)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    server, listener = _Server(service), access.listen()
    server.add_sockets([listener])
    print(f"serving {ecc.backend} on {access.url(listener.getsockname()[1])}", flush=True)
    await signalled.wait()

    signalled.clear()
    service.is_stopping = True
    server.stop()
    log.info("stopping, with %d requests queued", len(service.queue.jobs))
    await _drain(service.queue, signalled)
    await server.close_all_connections()
    service.queue.close()


def serve(ecc: Connection, access: Access) -> None:
    """Answer requests until SIGTERM or SIGINT."""
    logging.basicConfig(format="pynq-ecc: %(message)s")
    log.setLevel(logging.INFO)
    # Its warnings repeat what clients send, so a stranger could fill the log, or a token reach it.
    logging.getLogger("tornado.general").setLevel(logging.CRITICAL)
    asyncio.run(_serve(ecc, access))
