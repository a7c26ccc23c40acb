"""Prove a build's constant time and its arithmetic: `python -m flow.prove CONFIG`."""

import sys

from flow.checks.linear import ProofError
from flow.engines.ecc.arithmetic import claims
from flow.engines.ecc.config import Config, named
from flow.engines.ecc.timing import timing_problems
from flow.support.errors import BuildError, exit_on_error


def main(config: Config) -> None:
    """Prove every claim, and stop at the first that fails."""
    if problems := timing_problems(config.engine):
        raise BuildError("\n".join(problems))
    print(f"Proved: only the command steers the sequencer and the buffer's port ({config.name})")
    for claim, proof in claims(config).items():
        try:
            proof()
        except ProofError as error:
            raise BuildError(f"Not proved: {error}") from None
        print(f"Proved: {claim} ({config.name})", flush=True)


if __name__ == "__main__":
    with exit_on_error():
        main(named(sys.argv[1]))
