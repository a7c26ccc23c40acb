"""Private keys under a passphrase: PKCS #8 (RFC 8018), and OpenSSL's traditional PEM.

The file states what its passphrase costs, and hides its key's size. `cryptography` would pay that
cost and test the key in one call, so the steps are taken here, with a look before each.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from itertools import cycle, islice
from typing import Any, NamedTuple

from cryptography.hazmat.primitives import ciphers, padding

from .._ecc import asn1
from .._files import MIB

MOST_ITERATIONS = 2_000_000  # OWASP asks for 600,000 with SHA-256, and 1,300,000 with SHA-1
MOST_SCRYPT_BYTES = 128 * MIB  # 128·N·r·p, which bounds its time as well as its memory
_MOST_SCRYPT_R_P = 1024  # each r·p costs another block of PBKDF2, and its memory

_PBES2, _PBKDF2 = "1.2.840.113549.1.5.13", "1.2.840.113549.1.5.12"
_SCRYPT, _PKCS12_3DES = "1.3.6.1.4.1.11591.4.11", "1.2.840.113549.1.12.1.3"
_HMACS = {
    f"1.2.840.113549.2.{number}": name
    for number, name in enumerate(("sha1", "sha224", "sha256", "sha384", "sha512"), 7)
}


class _Cipher(NamedTuple):
    algorithm: str
    key_bytes: int


_TRIPLE_DES = _Cipher("TripleDES", 24)
# By their names in PEM's header, and by their identifiers in PKCS #8.
_CIPHERS = {
    name: cipher
    for cipher, names in {
        _Cipher("AES", 16): ("AES-128-CBC", "2.16.840.1.101.3.4.1.2"),
        _Cipher("AES", 24): ("AES-192-CBC", "2.16.840.1.101.3.4.1.22"),
        _Cipher("AES", 32): ("AES-256-CBC", "2.16.840.1.101.3.4.1.42"),
        _Cipher("Camellia", 16): ("CAMELLIA-128-CBC", "1.2.392.200011.61.1.1.1.2"),
        _Cipher("Camellia", 24): ("CAMELLIA-192-CBC", "1.2.392.200011.61.1.1.1.3"),
        _Cipher("Camellia", 32): ("CAMELLIA-256-CBC", "1.2.392.200011.61.1.1.1.4"),
        _TRIPLE_DES: ("DES-EDE3-CBC", "1.2.840.113549.3.7"),
    }.items()
    for name in names
}


class Unsupported(Exception):
    """The encryption is of an unknown kind, or past a limit. The message completes "It has"."""


class EncryptedKey(NamedTuple):
    """`derive` turns a passphrase into the cipher's key and IV."""

    cipher: _Cipher
    derive: Callable[[bytes], tuple[bytes, bytes]]
    ciphertext: bytes

    def decrypt(self, passphrase: bytes) -> bytes:
        """Return the key's DER. A wrong passphrase gives `ValueError`, or rarely noise."""
        key, iv = self.derive(passphrase)
        algorithm = _algorithm(self.cipher.algorithm)(key)
        decryptor = ciphers.Cipher(algorithm, ciphers.modes.CBC(iv)).decryptor()
        unpadder = padding.PKCS7(algorithm.block_size).unpadder()
        padded = decryptor.update(self.ciphertext) + decryptor.finalize()
        return unpadder.update(padded) + unpadder.finalize()


def _algorithm(name: str) -> Any:
    with suppress(ImportError, AttributeError):  # newer releases move old ciphers there
        return getattr(import_module("cryptography.hazmat.decrepit.ciphers.algorithms"), name)
    return getattr(ciphers.algorithms, name)


def _cipher(name: str) -> _Cipher:
    if name not in _CIPHERS:
        raise Unsupported("a cipher other than AES, Camellia or Triple DES in CBC mode")
    return _CIPHERS[name]


def _iterations(count: asn1.Element) -> int:
    if not 0 < count.integer() <= MOST_ITERATIONS:
        raise Unsupported(f"a count of iterations outside the limits of 1 to {MOST_ITERATIONS:,}")
    return count.integer()


def _pbkdf2(parameters: asn1.Element, size: int) -> Callable[[bytes], bytes]:
    salt, count, *rest = parameters.fields()
    iterations = _iterations(count)
    named = [field.algorithm()[0] for field in rest if field.tag == asn1.SEQUENCE]
    if not (function := _HMACS.get(named[0]) if named else "sha1"):
        raise Unsupported("PBKDF2 with a hash other than SHA-1, -224, -256, -384 or -512")
    return lambda secret: hashlib.pbkdf2_hmac(function, secret, salt.contents, iterations, size)


def _scrypt(parameters: asn1.Element, size: int) -> Callable[[bytes], bytes]:
    salt, *costs = parameters.fields()
    n, r, p = (cost.integer() for cost in costs[:3])
    is_small = max(r, p) <= _MOST_SCRYPT_R_P and 0 < r * p <= _MOST_SCRYPT_R_P
    if not is_small or 128 * n * r * p > MOST_SCRYPT_BYTES:
        raise Unsupported(
            f"scrypt past the limits of {MOST_SCRYPT_BYTES // MIB} MiB for 128*N*r*p, "
            f"and {_MOST_SCRYPT_R_P:,} for r*p"
        )
    return lambda secret: hashlib.scrypt(
        secret, salt=salt.contents, n=n, r=r, p=p, maxmem=MOST_SCRYPT_BYTES + MIB, dklen=size
    )


def _pbes2(parameters: asn1.Element, ciphertext: bytes) -> EncryptedKey:
    (function, costs), (name, iv) = (field.algorithm() for field in parameters.fields())
    if function not in (_PBKDF2, _SCRYPT):
        raise Unsupported("a key derivation other than PBKDF2 or scrypt")
    cipher = _cipher(name)
    derive = (_pbkdf2 if function == _PBKDF2 else _scrypt)(costs, cipher.key_bytes)
    return EncryptedKey(cipher, lambda secret: (derive(secret), iv.contents), ciphertext)


def _pkcs12_bytes(passphrase: bytes, salt: bytes, iterations: int, purpose: int) -> bytes:
    """Return two rounds of RFC 7292's appendix B.2, with SHA-1 and its blocks of 64 bytes."""
    text = (passphrase.decode(errors="replace") + "\0").encode("utf-16-be")
    source = b"".join(
        bytes(islice(cycle(part), (len(part) + 63) // 64 * 64)) for part in (salt, text)
    )
    output = b""
    for _ in range(2):
        digest = bytes([purpose]) * 64 + source
        for _ in range(iterations):
            digest = hashlib.sha1(digest).digest()
        output += digest
        step = int.from_bytes((digest * 4)[:64], "big") + 1
        blocks = (int.from_bytes(source[at : at + 64], "big") for at in range(0, len(source), 64))
        source = b"".join(((block + step) % 2**512).to_bytes(64, "big") for block in blocks)
    return output


def _pkcs12(parameters: asn1.Element, ciphertext: bytes) -> EncryptedKey:
    salt, count = parameters.fields()
    iterations = _iterations(count)

    def derive(passphrase: bytes) -> tuple[bytes, bytes]:
        key, iv = (_pkcs12_bytes(passphrase, salt.contents, iterations, each) for each in (1, 2))
        return key[: _TRIPLE_DES.key_bytes], iv[:8]

    return EncryptedKey(_TRIPLE_DES, derive, ciphertext)


def _traditional(dek_info: bytes, ciphertext: bytes) -> EncryptedKey:
    name, iv_text = dek_info.decode().split(",")
    cipher, iv = _cipher(name.upper()), bytes.fromhex(iv_text)

    def derive(passphrase: bytes) -> tuple[bytes, bytes]:  # EVP_BytesToKey
        first = hashlib.md5(passphrase + iv[:8]).digest()
        second = hashlib.md5(first + passphrase + iv[:8]).digest()
        return (first + second)[: cipher.key_bytes], iv

    return EncryptedKey(cipher, derive, ciphertext)


def encrypted_key(block: asn1.PemBlock) -> EncryptedKey | None:
    """Return how to decrypt a private key, or None if it is plain. This costs nothing yet."""
    if block.dek_info:
        return _traditional(block.dek_info, block.der)
    first, second, *_ = asn1.parse(block.der).fields()
    if (first.tag, second.tag) != (asn1.SEQUENCE, asn1.OCTET_STRING):
        return None
    scheme, parameters = first.algorithm()
    if scheme not in (_PBES2, _PKCS12_3DES):
        raise Unsupported("an encryption older than PBES2, and not PKCS #12's Triple DES")
    return (_pbes2 if scheme == _PBES2 else _pkcs12)(parameters, second.contents)
