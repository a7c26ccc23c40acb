"""Prove a build's constant time and its arithmetic: `python -m flow.prove CONFIG`."""

import sys
from collections.abc import Callable, Mapping

from flow.checks.linear import ProofError
from flow.engines.cipher import arithmetic as cipher_arithmetic
from flow.engines.cipher import timing as cipher_timing
from flow.engines.cipher.config import CIPHER
from flow.engines.ecc.arithmetic import claims
from flow.engines.ecc.config import Feature, named
from flow.engines.ecc.timing import timing_problems
from flow.support.errors import BuildError, exit_on_error


def _report_timing(problems: list[str], claim: str, name: str) -> None:
    if problems:
        raise BuildError("\n".join(problems))
    print(f"Proved: {claim} ({name})", flush=True)


def _prove(proofs: Mapping[str, Callable[[], None]], name: str) -> None:
    for claim, proof in proofs.items():
        try:
            proof()
        except ProofError as error:
            raise BuildError(f"Not proved: {error}") from None
        print(f"Proved: {claim} ({name})", flush=True)


def main(name: str) -> None:
    """Prove every claim about a build, and stop at the first that fails."""
    if name == CIPHER.name:
        claim = "no key or text steers the engine or the bus, but through the verdict"
        _report_timing(cipher_timing.timing_problems(CIPHER), claim, name)
        _prove(cipher_arithmetic.claims(CIPHER), name)
    else:
        config = named(name)
        claim = "only the command steers the sequencer and the buffer's port"
        if Feature.PROGRAMS in config.features:
            claim += "; no data steers a loaded program, which ends and cannot leave its place"
        _report_timing(timing_problems(config.engine), claim, name)
        _prove(claims(config), name)


if __name__ == "__main__":
    with exit_on_error():
        main(sys.argv[1])
