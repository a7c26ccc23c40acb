"""The service's client. It reads its arguments as a local connection does, and sends no secret."""

import json
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from .._ecc import ed25519_inputs
from .._ecc import key_inputs as keys
from .._ecc import plain_inputs as plain
from .._ecc.progress import progress_bar
from .._errors import DeviceError, InvalidInput
from .._files import FilePath
from .._point import CurveName
from .._spec.curve_names import nist_curve
from .._spec.curves import P384, Curve
from .protocol import ECDSA, ED25519, MOST_MESSAGE_BYTES

if TYPE_CHECKING:
    from .transport import Transport

# A request is short enough to repeat and to wait behind. Several keep several boards busy.
ITEMS_A_REQUEST = 250
IN_FLIGHT = 4

_Item = dict[str, object]


def _ecdsa_item(point: Any, digest: bytes, signature: Any, curve: Curve) -> _Item:
    key = keys.point_on_curve(point, "the public key", curve)
    readings = keys.signatures(signature, curve)
    sent: object = [f"{half:x}" if 0 < half < curve.n else "0" for half in readings[0]]
    if len(readings) > 1:
        sent = bytes(signature).hex()
    return {
        "key": [f"{key.x:x}", f"{key.y:x}"],
        "digest": digest[: curve.bits // 8].hex(),
        "signature": sent,
    }


def _body(document: _Item) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()


class Remote:
    """The verifying calls of a connection, on `pynq-ecc serve`. Threads may share it.

    A bad argument raises `InvalidInput`. Any failure of the network, the token, the service or its
    core raises `DeviceError`, and never passes for a verdict.
    """

    def __init__(self, transport: "Transport") -> None:
        self._transport = transport
        try:
            answer = transport.greet(ECDSA.batch_route, _body({"curve": P384.name, "items": []}))
            self._verdicts([] if answer is None else answer, 0)
        except BaseException:
            transport.close()
            raise

    def verify(self, point: Any, digest: bytes, signature: Any, curve: CurveName = "P-384") -> bool:
        """Say whether an ECDSA signature is valid. The arguments are those of a local `verify`."""
        domain = nist_curve(curve)
        item = _ecdsa_item(point, plain.digest_bytes(digest), signature, domain)
        return self._single(ECDSA.single_route, {"curve": domain.name, **item})

    def verify_many(
        self,
        points: Iterable[Any],
        digests: Iterable[bytes],
        signatures: Iterable[Any],
        curve: CurveName = "P-384",
        *,
        progress: bool = False,
    ) -> list[bool]:
        """Return `verify(point, digest, signature)` for each three items, of at most 1,000,000."""
        domain = nist_curve(curve)
        given, hashes, claims = plain.signed_items(points, digests, signatures)

        def item(index: int) -> _Item:
            try:
                digest = plain.digest_bytes(hashes[index])
                return _ecdsa_item(given[index], digest, claims[index], domain)
            except InvalidInput as error:
                raise plain.in_item(index, error) from None

        def requests() -> Iterator[tuple[bytes, int]]:
            for first in range(0, len(given), ITEMS_A_REQUEST):
                items = list(map(item, range(len(given))[first : first + ITEMS_A_REQUEST]))
                yield _body({"curve": domain.name, "items": items}), len(items)

        verdicts: list[bool] = []
        with progress_bar(progress, verdicts, len(given)) as advance:
            for part in self._batches(ECDSA.batch_route, requests()):
                verdicts += part
                advance()
        return verdicts

    def verify_ed25519(self, public: object, message: object, signature: object) -> bool:
        """Say whether an Ed25519 signature is valid, for a message of at most 500,000 bytes."""
        key, text = keys.ed25519_public(public, "public"), ed25519_inputs.message_bytes(message)
        if len(text) > MOST_MESSAGE_BYTES:
            raise InvalidInput(f"message is longer than the limit of {MOST_MESSAGE_BYTES:,} bytes")
        parts = (key, text, ed25519_inputs.signature_bytes(signature))
        item = zip(ED25519.fields, map(bytes.hex, parts), strict=True)
        return self._single(ED25519.single_route, dict(item))

    def close(self) -> None:
        """Close the connections to the service."""
        self._transport.close()

    def __enter__(self) -> "Remote":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<pynq_ecc remote: {self._transport.url}>"

    def _single(self, route: str, document: _Item) -> bool:
        answer = self._transport.post(route, _body(document), threading.Event())
        return self._verdicts([answer], 1)[0]

    def _batches(self, route: str, requests: Iterable[tuple[bytes, int]]) -> Iterator[list[bool]]:
        """Yield each request's verdicts in order, with the next ones on their way."""
        threads, unwanted = ThreadPoolExecutor(IN_FLIGHT), threading.Event()
        sent: deque[Future[list[bool]]] = deque()

        def post(body: bytes, count: int) -> list[bool]:
            return self._verdicts(self._transport.post(route, body, unwanted), count)

        try:
            for request in requests:
                if len(sent) == IN_FLIGHT:
                    yield sent.popleft().result()
                sent.append(threads.submit(post, *request))
            while sent:
                yield sent.popleft().result()
        finally:
            unwanted.set()
            threads.shutdown(wait=False)

    def _verdicts(self, answer: object, count: int) -> list[bool]:
        if isinstance(answer, list) and [*map(type, answer)] == [bool] * count:
            return answer
        raise DeviceError(f"{self._transport.url} did not answer with a verdict for each item")


def remote(url: str, token: str | bytes | None = None, ca: FilePath | None = None) -> Remote:
    """Reach `pynq-ecc serve`, or a proxy before it, and check that it takes the token.

    Parameters
    ----------
    url : str
        Such as "https://board:8384". Plain http is for loopback only.
    token : str, optional
        What the service's token file holds.
    ca : path, optional
        A PEM file of the certificates to trust, in place of this machine's.
    """
    try:
        from .transport import Transport
    except ModuleNotFoundError as error:
        raise ImportError(
            f"remote needs two packages ({error}): pip install tenacity urllib3"
        ) from None
    return Remote(Transport(url, token, ca))
