"""Make an elliptic-curve key, and save it and its public half as PEM."""

import argparse
import os
import sys

from .._errors import InvalidInput
from .._spec.curve_names import nist_curve
from . import add_backend_option
from .key_options import add_passphrase_option, needing_cryptography


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", help="the new file for the private key")
    parser.add_argument(
        "--public", metavar="FILE", help="that for the public key; default: KEY.pub"
    )
    parser.add_argument("--curve", default="P-384", help="P-384, the default, or P-256")
    parser.add_argument("--encrypt", action="store_true", help="ask for a passphrase")
    add_passphrase_option(parser)
    add_backend_option(parser)


def run(arguments: argparse.Namespace) -> int:
    with needing_cryptography():
        from cryptography.hazmat.primitives.asymmetric import ec

        from .._keys import files
    from .._connect import connect

    curve, path = nist_curve(arguments.curve), arguments.key
    public_path = f"{path}.pub" if arguments.public is None else arguments.public
    if os.path.realpath(path) == os.path.realpath(public_path):
        raise InvalidInput("the private and the public key need a file each")
    for each in (path, public_path):
        if os.path.lexists(each):
            raise InvalidInput(f"{each} exists, and a key is never overwritten")
    passphrase = None
    if arguments.encrypt or arguments.passphrase_file is not None:
        passphrase = files.read_passphrase(arguments.passphrase_file, path, is_new=True)
    with connect(arguments.backend) as ecc:
        d, point = ecc.generate_key(curve.name)
        if ecc.backend != "board":
            print("pynq-ecc: an emulator made this key: use it only for tests", file=sys.stderr)
    public = ec.EllipticCurvePublicNumbers(*point, getattr(ec, f"SECP{curve.bits}R1")())
    key = ec.EllipticCurvePrivateNumbers(d, public).private_key()
    files.save_pair(key, path, public_path, passphrase)
    print(f"saved a {curve.name} key as {path}, and its public key as {public_path}")
    return 0
