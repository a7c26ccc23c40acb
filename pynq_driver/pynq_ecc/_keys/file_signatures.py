"""The signature of a file of any size, as `openssl dgst` makes and checks it."""

import hashlib
import sys
from contextlib import nullcontext
from pathlib import Path

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

from .._ecc import rsa_inputs
from .._ecc.accelerator import Accelerator
from .._errors import InvalidInput
from .._files import MIB, failure
from .._spec.curve_names import nist_curve
from .files import PrivateKey, PublicKey
from .signing import pkcs1_block
from .wrapped import WrappedEcKey, WrappedRsaKey

STANDARD_INPUT = "-"


def _function(name: str) -> hashes.HashAlgorithm:
    function: hashes.HashAlgorithm = getattr(hashes, name.upper().replace("-", "_"))()
    return function


def _digest(path: str, hash_name: str) -> bytes:
    state = hashlib.new(hash_name.replace("-", "_"))
    if path == STANDARD_INPUT and sys.stdin is None:
        raise InvalidInput("the standard input is closed")
    try:
        with (
            nullcontext(sys.stdin.buffer)
            if path == STANDARD_INPUT
            else Path(path).open("rb") as file
        ):
            while block := file.read(MIB):
                state.update(block)
    except OSError as error:
        raise failure("read", path, error) from None
    return state.digest()


def sign_file(ecc: Accelerator, key: PrivateKey, path: str, hash_name: str) -> bytes:
    """Return ECDSA's signature in DER, or that of PKCS #1 v1.5. A bad key is refused first."""
    method = utils.Prehashed(_function(hash_name))
    if isinstance(key, rsa.RSAPrivateKey):
        return WrappedRsaKey(ecc, key).sign(_digest(path, hash_name), padding.PKCS1v15(), method)
    return WrappedEcKey(ecc, key).sign(_digest(path, hash_name), ec.ECDSA(method))


def verify_file(
    ecc: Accelerator, key: PublicKey, path: str, hash_name: str, signature: bytes
) -> bool:
    """Say whether a signature is the file's. One that cannot be this key's is `InvalidInput`."""
    if isinstance(key, ec.EllipticCurvePublicKey):
        curve = nist_curve(key.curve).name
        return ecc.verify(key, _digest(path, hash_name), signature, curve)
    public, size = rsa_inputs.public_key(key), (key.key_size + 7) // 8
    if len(signature) != size:
        raise InvalidInput(f"the signature has {len(signature)} bytes, and this key's have {size}")
    block = pkcs1_block(_digest(path, hash_name), _function(hash_name), key.key_size)
    value = int.from_bytes(signature, "big")
    return value < public.n and ecc.rsa_public(public, value) == int.from_bytes(block, "big")
