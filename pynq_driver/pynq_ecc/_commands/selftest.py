"""Check every operation that the core and the packet engine have against known answers."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .._errors import DeviceError
from . import add_backend_option

if TYPE_CHECKING:
    from .._cipher.calls import BothEngines
    from .._ecc.selftest import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_backend_option(parser)
    parser.add_argument("--hardened", action="store_true", help="test the hardened mode")


def run(arguments: argparse.Namespace) -> int:
    from .._connect import connect

    with connect(arguments.backend, arguments.hardened) as ecc:
        print(f"backend: {ecc.backend}" + (", hardened" if arguments.hardened else ""))
        failures = total = 0
        for outcome in _outcomes(ecc):
            verdict = f"FAILED: {outcome.failure}" if outcome.failure else "ok"
            cycles = "" if outcome.failure else f"{outcome.cycles:>9,} cycles  "
            print(f"{outcome.curve:<12}{outcome.operation:<18}{cycles}{verdict}", flush=True)
            total += 1
            failures += bool(outcome.failure)
    if failures:
        raise DeviceError(f"{failures} of {total} checks failed")
    print(f"selftest passed: {total} checks")
    return 0


def _outcomes(ecc: "BothEngines") -> Iterator["Outcome"]:
    from .._cipher import selftest as packets
    from .._cipher.engine import NoEngine
    from .._ecc import selftest as core

    yield from core.outcomes(ecc)
    try:
        yield from packets.outcomes(ecc)
    except NoEngine as missing:
        print(f"{'packets':<12}not checked, as {missing}")
