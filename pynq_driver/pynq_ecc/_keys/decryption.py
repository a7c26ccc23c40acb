"""Taking the padding off what RSA has decrypted (RFC 8017, section 7).

Neither a result nor an error tells which check failed, and every check is always made. Python still
does not run in constant time: docs/keys.md says what follows from that.
"""

import hashlib
import hmac
import struct
from collections.abc import Callable
from functools import partial

from cryptography.hazmat.primitives.asymmetric import padding

from .._ecc.plain_inputs import wrong_type
from .._errors import InvalidInput
from .signing import LEAST_PADDING, hashed, masked

_CANDIDATES = struct.Struct(">128H")  # for the length of a substitute


def unpadder(scheme: object, exponent: bytes, ciphertext: bytes) -> Callable[[bytes], bytes]:
    """Return what turns a decrypted block into the message. `exponent` is d, as long as n."""
    if isinstance(scheme, padding.OAEP):
        return partial(_from_oaep, scheme)
    if isinstance(scheme, padding.PKCS1v15):
        return partial(_from_pkcs1, _substitute(exponent, ciphertext))
    raise wrong_type("padding", "an OAEP or a PKCS1v15", scheme)


def _leading(data: bytes, zeros: bool) -> int:
    """Return how many bytes at the start are zero, or are not. It looks at them all."""
    count, running = 0, True
    for byte in data:
        running &= (byte == 0) == zeros
        count += running
    return count


def _from_oaep(scheme: padding.OAEP, block: bytes) -> bytes:
    label = hashed(scheme._algorithm, scheme._label or b"")
    size = len(label)
    if len(block) < 2 * size + 2:
        raise InvalidInput("the key is too short for OAEP with this hash")
    seed = masked(block[1 : 1 + size], block[1 + size :], scheme._mgf)
    data = masked(block[1 + size :], seed, scheme._mgf)
    separator = size + _leading(data[size:], zeros=True)
    found = block[:1] + data[:size] + (data + b"\0")[separator : separator + 1]
    if not hmac.compare_digest(found, b"\0" + label + b"\1"):
        raise InvalidInput("decryption failed")
    return data[separator + 1 :]


def _substitute(exponent: bytes, ciphertext: bytes) -> bytes:
    """Return the message that a wrongly padded block stands for: OpenSSL's implicit rejection."""
    key = hmac.digest(hashlib.sha256(exponent).digest(), ciphertext, "sha256")

    def derived(label: bytes, size: int) -> bytes:
        end = label + (8 * size).to_bytes(2, "big")
        blocks = (index.to_bytes(2, "big") + end for index in range(size // 32 + 1))
        return b"".join(hmac.digest(key, block, "sha256") for block in blocks)[:size]

    size = len(ciphertext)
    too_long, length = size - 2 - LEAST_PADDING, 0
    for candidate in _CANDIDATES.unpack(derived(b"length", _CANDIDATES.size)):
        candidate %= 1 << too_long.bit_length()
        length = (length, candidate)[candidate < too_long]
    return derived(b"message", size)[size - length :]


def _from_pkcs1(substitute: bytes, block: bytes) -> bytes:
    filled = _leading(block[2:], zeros=False)
    is_sound = hmac.compare_digest(block[:2], b"\0\2")
    is_sound &= (filled >= LEAST_PADDING) & (filled < len(block) - 2)
    return (substitute, block[filled + 3 :])[is_sound]
