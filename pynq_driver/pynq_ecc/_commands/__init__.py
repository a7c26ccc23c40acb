"""The subcommands of `pynq-ecc`, a module each."""

import argparse

from .._spec.backends import SIMULATIONS


def add_backend_option(parser: argparse.ArgumentParser) -> None:
    """Add `--backend`, which means what it does in `connect`."""
    parser.add_argument(
        "--backend",
        choices=("board", *SIMULATIONS),
        help="default: $PYNQ_ECC_DEVICE, else the board on a Zynq, else a private csim",
    )
