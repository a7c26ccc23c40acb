"""What kinds of key a config's certificates have, and what keeps a server from using them."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import pkcs12
from cryptography.x509.oid import ExtensionOID, SignatureAlgorithmOID

from .._errors import InvalidInput
from .._spec.curve_names import curve_called
from .config import Config, MissingFile, Option
from .findings import Findings

MOST_CERTIFICATES = 1000  # in one file or folder

_PEM = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?-----BEGIN CERTIFICATE-----([^-]*)-----END")
_EDWARDS = {SignatureAlgorithmOID.ED25519: "Ed25519", SignatureAlgorithmOID.ED448: "Ed448"}
# Any other makes mbedTLS refuse a certificate, if it is critical.
_KNOWN_EXTENSIONS = {
    ExtensionOID.BASIC_CONSTRAINTS,
    ExtensionOID.KEY_USAGE,
    ExtensionOID.EXTENDED_KEY_USAGE,
    ExtensionOID.SUBJECT_ALTERNATIVE_NAME,
    ExtensionOID.SUBJECT_KEY_IDENTIFIER,
    ExtensionOID.AUTHORITY_KEY_IDENTIFIER,
    ExtensionOID.CERTIFICATE_POLICIES,
    x509.ObjectIdentifier("2.16.840.1.113730.1.1"),  # Netscape's type
}
_UNREADABLE = (ValueError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)


class Kind(NamedTuple):
    """A kind of key, or of key exchange."""

    name: str
    rsa_bits: int = 0


@dataclass
class Credentials:
    """Without a kind, the certificate could not be read."""

    own: Kind | None = None
    authorities: list[Kind] = field(default_factory=list)


def _kind(key: object) -> Kind:
    if isinstance(key, rsa.RSAPublicKey):
        return Kind(f"RSA-{key.key_size}", key.key_size)
    if isinstance(key, ec.EllipticCurvePublicKey):
        curve = curve_called(key.curve.name)
        return Kind(curve.name if curve else key.curve.name)
    return Kind(type(key).__name__.strip("_").removesuffix("PublicKey"))


def _parse(data: bytes, option: Option) -> list[x509.Certificate]:
    blocks = [match[1] for match in islice(_PEM.finditer(data), MOST_CERTIFICATES + 1)]
    if len(blocks) > MOST_CERTIFICATES:
        raise InvalidInput(f"{option.place}: past the limit of {MOST_CERTIFICATES} certificates")
    return [x509.load_der_x509_certificate(base64.b64decode(block)) for block in blocks]


def _in_folder(config: Config, option: Option) -> list[x509.Certificate]:
    files = list(islice(config.path(option).glob("*.[0-9]"), MOST_CERTIFICATES + 1))
    if len(files) > MOST_CERTIFICATES:
        raise InvalidInput(f"{option.place}: past the limit of {MOST_CERTIFICATES} certificates")
    return [each for path in sorted(files) for each in _parse(config.read(path, option), option)]


def _in_pkcs12(config: Config, option: Option, findings: Findings) -> list[x509.Certificate] | None:
    data = config.contents(option)
    try:
        packed = data if option.inline is None else base64.b64decode(data)
        _, own, others = pkcs12.load_key_and_certificates(packed, None)
    except ValueError:
        findings.note(option, "it has a password or is damaged, so its keys are unknown")
        return None
    return [own, *others] if own else []


def _beyond_mbedtls(certificate: x509.Certificate) -> Iterator[str]:
    key = certificate.public_key()
    if not isinstance(key, rsa.RSAPublicKey | ec.EllipticCurvePublicKey):
        yield f"a key of {_kind(key).name}"
    elif certificate.signature_algorithm_oid in _EDWARDS:
        yield f"a signature of {_EDWARDS[certificate.signature_algorithm_oid]}"
    for extension in certificate.extensions:
        if extension.critical and extension.oid not in _KNOWN_EXTENSIONS:
            is_constraint = extension.oid == ExtensionOID.NAME_CONSTRAINTS
            yield "critical name constraints" if is_constraint else "an unknown critical extension"


def _certificates(config: Config, name: str, findings: Findings) -> list[x509.Certificate]:
    """Return an option's certificates, and record what is wrong with them."""
    option = config.last(name)
    if option is None:
        return []
    try:
        if name == "pkcs12":
            found = _in_pkcs12(config, option, findings)
        elif name == "capath":
            found = _in_folder(config, option)
        else:
            found = _parse(config.contents(option), option)
        for certificate in found or ():
            for what in _beyond_mbedtls(certificate):
                findings.stops_ours(option, f"mbedTLS cannot use a certificate with {what}")
            if any(
                each.oid == ExtensionOID.NAME_CONSTRAINTS and not each.critical
                for each in certificate.extensions
            ):
                findings.stops_ours(option, "mbedTLS would start, but ignore the name constraints")
    except MissingFile as error:
        findings.stops_both(None, str(error))
        return []
    except InvalidInput:
        raise
    except _UNREADABLE:
        findings.stops_both(option, "a certificate is damaged, or of an unknown kind")
        return []
    if found == []:
        findings.stops_both(option, "there is no PEM certificate, whose lines are not indented")
    return found or []


def _check_key(config: Config, own: x509.Certificate, findings: Findings) -> None:
    def encoded(key: Any) -> object:
        form = serialization.PublicFormat.SubjectPublicKeyInfo
        return key.public_bytes(serialization.Encoding.DER, form)

    option = config.last("key")
    if option is None:
        return
    try:
        key = serialization.load_pem_private_key(config.contents(option), None)
    except MissingFile as error:
        findings.stops_both(None, str(error))
    except InvalidInput as error:  # usually for want of root
        findings.note(None, f"the key was not checked: {error}")
    except TypeError:
        if not config.last("askpass", "management-query-passwords"):
            findings.stops_ours(option, "it has a password, which our unit needs from `askpass`")
    except _UNREADABLE:
        findings.stops_both(option, "there is no PEM private key, or it is damaged")
    else:
        with suppress(*_UNREADABLE):
            if encoded(key.public_key()) != encoded(own.public_key()):
                findings.stops_both(option, "it does not belong to the certificate")


def read_credentials(config: Config, findings: Findings) -> Credentials:
    """Read a config's certificates, and check its key against them."""
    packed, chain, trusted, folder, _ = (
        _certificates(config, name, findings)
        for name in ("pkcs12", "cert", "ca", "capath", "extra-certs")
    )
    if chain:
        _check_key(config, chain[0], findings)
    own = [_kind(each.public_key()) for each in (packed or chain)[:1]]
    authorities = (_kind(each.public_key()) for each in [*(trusted or packed[1:]), *folder])
    return Credentials(own[0] if own else None, list(dict.fromkeys(authorities)))
