"""Count what a request costs the service on the ARM, from TLS to the driver's door and back."""

import json
import os
import secrets
import statistics
import subprocess
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import prometheus_client
import tornado

import pynq_ecc
from flow.support import running
from pynq_ecc._server.client import Remote
from pynq_ecc._server.protocol import ED25519
from pynq_ecc._spec.curve_names import nist_curve
from pynq_ecc._spec.curves import CURVE25519
from pynq_ecc._spec.known_answers import ED25519_EXAMPLE, EXAMPLES

from .instructions import CountError, counted
from .python import arm_python

VERSION = f"Tornado {tornado.version}"
_GUEST = Path(__file__).with_name("service_guest.py")
_WARM_UPS = 3  # Python specialises code that it has run a few times
_CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=board "
    "-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate"
)


def count_requests(requests: Sequence[tuple[str, int]], repeats: int) -> Iterator[int]:
    """Send each curve and number of items on an open TLS connection, and give the median count."""
    with counted() as run:
        folder, token = run.output.parent, secrets.token_hex(32)
        running.run(_CERTIFY.split(), folder)
        (folder / "token").write_text(token)
        for library in (tornado, prometheus_client):  # both are pure Python where they must be
            (folder / library.__name__).symlink_to(library.__path__[0])
        # The counter has one total, so the threads must not run at once.
        one_processor = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        command = [*one_processor, *run.qemu, *arm_python(folder), str(_GUEST)]
        with subprocess.Popen(
            [*command, "certificate", "key", "token"], cwd=folder, stdout=subprocess.PIPE, text=True
        ) as guest:
            try:
                assert guest.stdout
                if not (greeting := guest.stdout.readline()):
                    raise CountError("the service did not start on the ARM's Python")
                with pynq_ecc.remote(greeting.split()[-1], token, folder / "certificate") as board:
                    for curve, items in requests:
                        totals = [run.so_far()]
                        for _ in range(_WARM_UPS + repeats):
                            if not _arrives(board, curve, items):
                                raise CountError("the driver was not handed what was sent")
                            totals.append(run.so_far())
                        counts = [b - a for a, b in pairwise(totals)][_WARM_UPS:]
                        yield statistics.median_low(counts)
            finally:
                guest.kill()


def _arrives(board: Remote, curve: str, items: int) -> bool:
    if curve == CURVE25519.name:
        if items == 1:
            return board.verify_ed25519(*ED25519_EXAMPLE)
        item = dict(zip(ED25519.fields, map(bytes.hex, ED25519_EXAMPLE), strict=True))
        body = json.dumps({"items": [item] * items}).encode()  # the client has no call for this
        return list(board._batches(ED25519.batch_route, [(body, items)])) == [[True] * items]
    _, key, digest, signature = EXAMPLES[nist_curve(curve)]
    if items == 1:
        return board.verify(key, digest, signature, curve)
    return all(board.verify_many([key] * items, [digest] * items, [signature] * items, curve))
