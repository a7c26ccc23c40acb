"""Keys and signatures in files, as `openssl` keeps them."""

import codecs
import getpass
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec, rsa, utils

from .._errors import InvalidInput
from .._files import MIB, create_file, read_file

MOST_BYTES = MIB  # of any of these files

PrivateKey = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey
PublicKey = ec.EllipticCurvePublicKey | rsa.RSAPublicKey

_PEM = b"-----BEGIN "
_LONG_SEQUENCES = (b"\x30\x81", b"\x30\x82")  # how a key as long as an RSA signature begins in DER
_LONGEST_PASSPHRASE = 1023  # OpenSSL's
_UNREADABLE = (ValueError, UnsupportedAlgorithm, x509.InvalidVersion)


def read_passphrase(path: str | None, key_path: str, is_new: bool = False) -> bytes:
    """Return the first line of a file, or else what is typed on the terminal."""
    if path is not None:
        data = read_file(path, MOST_BYTES, "the file given as --passphrase-file")
        passphrase = b"".join(data.removeprefix(codecs.BOM_UTF8).splitlines()[:1])
        if b"\0" in passphrase:
            raise InvalidInput("the passphrase's file must be plain text: save it as UTF-8")
    elif not any(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        raise InvalidInput(
            f"{key_path} needs a passphrase: give --passphrase-file, or use a terminal"
        )
    else:
        passphrase = _typed(f"Passphrase for {key_path}: ")
        if is_new and _typed("Again: ") != passphrase:
            raise InvalidInput("the two passphrases differ")
    if not 0 < len(passphrase) <= _LONGEST_PASSPHRASE:
        raise InvalidInput(f"a passphrase must have 1 to {_LONGEST_PASSPHRASE:,} bytes")
    return passphrase


def _typed(prompt: str) -> bytes:
    try:
        return getpass.getpass(prompt).encode()
    except (EOFError, UnicodeError):
        raise InvalidInput("no passphrase could be read from the terminal") from None


def _private_key(data: bytes, path: str, passphrase_file: str | None) -> object:
    load = forms.load_pem_private_key if _PEM in data else forms.load_der_private_key
    try:
        return load(data, None)
    except TypeError:  # which is how it says "encrypted"
        passphrase = read_passphrase(passphrase_file, path)
    except _UNREADABLE:
        return None
    try:
        return load(data, passphrase)
    except _UNREADABLE:
        raise InvalidInput(f"cannot decrypt {path}: the passphrase is wrong") from None


def _public_key(data: bytes) -> object:
    is_pem = _PEM in data
    certificate: Callable[[bytes], Any]
    certificate = x509.load_pem_x509_certificate if is_pem else x509.load_der_x509_certificate
    with suppress(*_UNREADABLE):
        return forms.load_pem_public_key(data) if is_pem else forms.load_der_public_key(data)
    with suppress(*_UNREADABLE):
        return certificate(data).public_key()
    return None


def _read(path: str) -> bytes:
    if _PEM.decode() in path:
        raise InvalidInput("--key takes the name of a file, not the key itself")
    if not (data := read_file(path, MOST_BYTES)):
        raise InvalidInput(f"{path} is empty")
    return data.removeprefix(codecs.BOM_UTF8)


def _unusable(key: object, path: str) -> InvalidInput:
    if key is None:
        return InvalidInput(
            f"{path} holds no key that can be read: it must be DER, or PEM saved as ASCII or "
            "UTF-8 with its lines as they were"
        )
    kind = type(key).__name__.strip("_").removesuffix("PrivateKey").removesuffix("PublicKey")
    return InvalidInput(f"{path} holds a key of {kind}, but this needs P-384, P-256 or RSA")


def read_private_key(path: str, passphrase_file: str | None) -> PrivateKey:
    """Return the key in a file. An encrypted one asks for its passphrase."""
    data = _read(path)
    key = _private_key(data, path, passphrase_file)
    if key is None and _public_key(data):
        raise InvalidInput(f"{path} holds only a public key, and signing needs the private one")
    if not isinstance(key, PrivateKey):
        raise _unusable(key, path)
    return key


def read_public_key(path: str, passphrase_file: str | None) -> PublicKey:
    """Return a public key, or that of a certificate or a private key."""
    data = _read(path)
    key = _public_key(data) or _private_key(data, path, passphrase_file)
    if isinstance(key, PrivateKey):
        return key.public_key()
    if not isinstance(key, PublicKey):
        raise _unusable(key, path)
    return key


def save_pair(key: PrivateKey, path: str, public_path: str, passphrase: bytes | None) -> None:
    """Make both files or neither. Only its owner can read the private one."""
    cipher = forms.BestAvailableEncryption(passphrase) if passphrase else forms.NoEncryption()
    private = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, cipher)
    public = key.public_key().public_bytes(
        forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo
    )
    create_file(public_path, public, 0o644)
    try:
        create_file(path, private, 0o600)
    except BaseException:
        Path(public_path).unlink()
        raise


def refuse_to_replace(path: str, key: PrivateKey) -> None:
    """Let a signature take the place of nothing but an earlier one, and so never of a key."""
    if not Path(path).is_file() or not (size := Path(path).stat().st_size):
        return
    data = read_file(path, MOST_BYTES) if size <= MOST_BYTES else b""
    with suppress(ValueError):
        utils.decode_dss_signature(data)
        if size < 128:  # or else it is an RSA public key, which is two integers as well
            return
    is_of_this_key = isinstance(key, rsa.RSAPrivateKey) and size == (key.key_size + 7) // 8
    if not is_of_this_key or data.isascii() or data.startswith(_LONG_SEQUENCES):
        raise InvalidInput(f"{path} exists and is not a signature: remove it, or name another")
