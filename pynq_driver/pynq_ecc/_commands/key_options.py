"""What `keygen`, `sign` and `verify` share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from .._errors import InvalidInput
from . import add_backend_option

HASHES = ("sha256", "sha384", "sha512", "sha3-256", "sha3-384", "sha3-512")


def add_passphrase_option(parser: argparse.ArgumentParser) -> None:
    """Add `--passphrase-file`. A passphrase is never an argument, which anybody could read."""
    parser.add_argument(
        "--passphrase-file", metavar="FILE", help="its first line is the private key's passphrase"
    )


def add_signature_options(parser: argparse.ArgumentParser, key: str, *flags: str) -> None:
    """Add the file, the key, the signature under these flags, and the hash."""
    parser.add_argument("file", help="of any size; - is the standard input")
    parser.add_argument("--key", required=True, help=f"{key}, in PEM or DER")
    parser.add_argument(*flags, dest="signature", help="the signature's file; default: FILE.sig")
    parser.add_argument(
        "--hash",
        type=str.lower,
        choices=HASHES,
        help="default: sha256, unless an RSA-PSS key names another",
    )
    add_passphrase_option(parser)
    add_backend_option(parser)


def signature_path(arguments: argparse.Namespace) -> str:
    """Return the signature's file, as given or by default."""
    if arguments.signature is not None:
        return str(arguments.signature)
    if arguments.file == "-":
        raise InvalidInput("with the standard input, name the signature's file by --signature")
    return f"{arguments.file}.sig"


@contextmanager
def needing_cryptography() -> Iterator[None]:
    """Import in this block what a board may lack."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InvalidInput(f"this command needs the package `cryptography`: {error}") from None
