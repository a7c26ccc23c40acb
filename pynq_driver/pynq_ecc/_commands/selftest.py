"""Check every operation that the core has against known answers."""

import argparse

from .._errors import DeviceError
from . import add_backend_option


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_backend_option(parser)
    parser.add_argument("--hardened", action="store_true", help="test the hardened mode")


def run(arguments: argparse.Namespace) -> int:
    from .._connect import connect
    from .._ecc.selftest import outcomes

    with connect(arguments.backend, arguments.hardened) as ecc:
        print(f"backend: {ecc.backend}" + (", hardened" if arguments.hardened else ""))
        failures = total = 0
        for outcome in outcomes(ecc):
            verdict = f"FAILED: {outcome.failure}" if outcome.failure else "ok"
            cycles = "" if outcome.failure else f"{outcome.cycles:>9,} cycles  "
            print(f"{outcome.curve:<12}{outcome.operation:<15}{cycles}{verdict}", flush=True)
            total += 1
            failures += bool(outcome.failure)
    if failures:
        raise DeviceError(f"{failures} of {total} checks failed")
    print(f"selftest passed: {total} checks")
    return 0
