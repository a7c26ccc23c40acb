"""Keys and signatures in files, as `openssl` keeps them."""

import codecs
import getpass
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec, utils

from .._ecc import asn1, encoded_keys, key_inputs, rsa_inputs
from .._ecc.encoded_keys import EncodedKey, PssParameters
from .._errors import InvalidInput
from .._files import MIB, create_file, read_file
from .._point import Point
from .._spec import rsa_keys
from .._spec.curve_names import curve_called
from .._spec.curves import NIST_CURVES, Curve
from .encrypted import Unsupported, encrypted_key

MOST_BYTES = MIB  # of any of these files

_LONGEST_PASSPHRASE = 1023  # OpenSSL's
_ECDSA_SIGNATURE_BYTES = range(8, 140)  # up to P-521
_RSA_SIGNATURE_BYTES = range(128, 2049)  # of 1,024 to 16,384 bits


@dataclass(frozen=True, repr=False)
class EcKey:
    """A key that the core takes. A public one has no `d`."""

    curve: Curve
    point: Point
    d: int | None


class RsaKey(NamedTuple):
    """A key that the core takes. One of RSA-PSS signs only with that padding."""

    public: rsa_keys.PublicKey
    private: rsa_keys.PrivateKey | None
    is_pss: bool
    restriction: PssParameters | None

    @property
    def bits(self) -> int:
        return self.public.n.bit_length()

    @property
    def size(self) -> int:
        """The bytes of a signature."""
        return (self.bits + 7) // 8


Key = EcKey | RsaKey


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


def _private_key(data: bytes, path: str, passphrase_file: str | None) -> EncodedKey | None:
    try:
        block = encoded_keys.private_block(data)
        if (encrypted := encrypted_key(block)) is None:
            return encoded_keys.private_key(block.der)
    except Unsupported as cause:
        raise InvalidInput(
            f"cannot decrypt {path}: it has {cause}. Save a copy with `openssl pkey -aes256`"
        ) from None
    except ValueError:
        return None
    passphrase = read_passphrase(passphrase_file, path)
    try:
        return encoded_keys.private_key(encrypted.decrypt(passphrase))
    except ValueError:
        raise InvalidInput(
            f"cannot decrypt {path}: the passphrase is wrong, or the file is damaged"
        ) from None


def _public_key(data: bytes) -> EncodedKey | None:
    for read in (encoded_keys.public_key, encoded_keys.certificate_key):
        with suppress(ValueError):
            return read(data)
    return None


def _read(path: str) -> bytes:
    if asn1.is_pem(path):
        raise InvalidInput("--key takes the name of a file, not the key itself")
    if not (data := read_file(path, MOST_BYTES)):
        raise InvalidInput(f"{path} is empty")
    return data


def _rsa_key(key: EncodedKey) -> RsaKey:
    n, e, *secrets = key.numbers
    public, private = rsa_inputs.public_key(rsa_keys.PublicKey(n, e)), None
    if secrets:
        if key.has_more_primes:
            raise InvalidInput("the key has more than two primes, and the core takes two")
        private = rsa_inputs.private_key(rsa_keys.PrivateKey(public, *secrets[1:]))
    return RsaKey(public, private, key.is_pss, key.restriction)


def _ec_key(key: EncodedKey, curve: Curve) -> EcKey:
    if not key.numbers:
        return EcKey(curve, key_inputs.point_on_curve(key.public, "the key", curve), None)
    d = key_inputs.private_key(key.numbers[0], "d", curve)
    whole = ec.derive_private_key(d, getattr(ec, key.kind.upper())())
    point = key_inputs.point(whole.public_key(), "the key", curve)
    if key.public and key_inputs.point(key.public, "its public half", curve) != point:
        raise InvalidInput("the key is damaged: its two halves do not belong together")
    return EcKey(curve, point, d)


def _usable(key: EncodedKey | None, path: str) -> Key:
    if key is None:
        raise InvalidInput(
            f"{path} holds no key that can be read: it must be DER, or PEM saved as ASCII or "
            "UTF-8 with its lines as they were"
        )
    try:
        if key.kind == encoded_keys.RSA:
            return _rsa_key(key)
        if (curve := curve_called(key.kind)) and curve in NIST_CURVES:
            return _ec_key(key, curve)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    raise InvalidInput(f"{path} holds a key of {key.kind}, but this needs P-384, P-256 or RSA")


def read_private_key(path: str, passphrase_file: str | None) -> Key:
    """Return the key in a file. An encrypted one asks for its passphrase."""
    data = _read(path)
    key = _private_key(data, path, passphrase_file)
    if key is None and _public_key(data):
        raise InvalidInput(f"{path} holds only a public key, and signing needs the private one")
    return _usable(key, path)


def read_public_key(path: str, passphrase_file: str | None) -> Key:
    """Return a public key, or that of a certificate, or else a private key."""
    data = _read(path)
    return _usable(_public_key(data) or _private_key(data, path, passphrase_file), path)


def save_pair(
    key: ec.EllipticCurvePrivateKey, path: str, public_path: str, passphrase: bytes | None
) -> None:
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


def _is_signature(data: bytes, path: Path, key: Key) -> bool:
    with suppress(ValueError):
        utils.decode_dss_signature(data)
        if len(data) in _ECDSA_SIGNATURE_BYTES:  # an RSA public key is two integers as well
            return True
    with suppress(ValueError):
        asn1.parse(data).fields()
        return False
    with suppress(UnicodeDecodeError):
        data.decode()
        return False
    # RSA's look like any random bytes, a disk's key among them. So the size or the name must fit.
    is_of_this_key = isinstance(key, RsaKey) and len(data) == key.size
    return is_of_this_key or (path.suffix.startswith(".sig") and len(data) in _RSA_SIGNATURE_BYTES)


def refuse_to_replace(path: Path, key: Key) -> None:
    """Let a signature take the place of nothing but an earlier one, and so never of a key."""
    if not path.is_file() or not (size := path.stat().st_size):
        return
    if size > _RSA_SIGNATURE_BYTES[-1] or not _is_signature(read_file(path, MOST_BYTES), path, key):
        raise InvalidInput(
            f"{path} exists and is not a signature, as far as can be told: "
            "remove it, or name another"
        )
