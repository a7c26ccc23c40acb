"""Write certificates and CRLs field by field, since libraries refuse to make the odd ones."""

import base64
import functools
import hashlib
import ipaddress
import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa

UTF8, PRINTABLE, TELETEX, IA5, BMP = 12, 19, 20, 22, 30
CURVES = {
    "P-224": ec.SECP224R1,
    "P-256": ec.SECP256R1,
    "P-384": ec.SECP384R1,
    "P-521": ec.SECP521R1,
    "secp256k1": ec.SECP256K1,
    "brainpoolP256r1": ec.BrainpoolP256R1,
}
# The last numbers of each digest's OID with ECDSA and with RSA.
DIGESTS = {"SHA1": ("1", 5), "SHA224": ("3.1", 14), "SHA256": ("3.2", 11), "SHA384": ("3.3", 12)}
FIELDS = {
    "CN": "2.5.4.3",
    "L": "2.5.4.7",
    "O": "2.5.4.10",
    "OU": "2.5.4.11",
    "physicalDeliveryOfficeName": "2.5.4.19",
    "UID": "0.9.2342.19200300.100.1.1",
    "emailAddress": "1.2.840.113549.1.9.1",
}
PURPOSES = {
    "server": "1.3.6.1.5.5.7.3.1",
    "client": "1.3.6.1.5.5.7.3.2",
    "email": "1.3.6.1.5.5.7.3.4",
    "IKE": "1.3.6.1.5.5.7.3.17",
    "Wi-SUN": "1.3.6.1.4.1.45605.1",
    "any": "2.5.29.37.0",
}
SIGN, ENCIPHER, AGREE, SIGN_CERTIFICATES, SIGN_CRLS = 0x80, 0x20, 0x08, 0x04, 0x02
PRIVATE_OID = "1.3.6.1.4.1.32473.1"  # from the arc for examples
_serials = itertools.count(0x1000)


def der(tag, *parts):
    body = b"".join(parts)
    size = len(body).to_bytes((len(body).bit_length() + 7) // 8 or 1, "big")
    return bytes([tag] if len(body) < 0x80 else [tag, 0x80 + len(size)]) + size + body


sequence = functools.partial(der, 0x30)
TRUE, NULL = der(1, b"\xff"), der(5)


def integer(value, tag=2):
    size = max(value, ~value).bit_length() // 8 + 1
    return der(tag, value.to_bytes(size, "big", signed=True))


def oid(text):
    first, second, *rest = map(int, text.split("."))
    body = []
    for number in (40 * first + second, *rest):
        shifts = range((number.bit_length() - 1) // 7 * 7, 0, -7)
        body += [*(0x80 | (number >> shift) & 0x7F for shift in shifts), number & 0x7F]
    return der(6, bytes(body))


def bits(byte, tag=3):
    return der(tag, bytes([0, byte]))


def days_from_now(days):
    moment = datetime.now(timezone.utc) + timedelta(days=days)
    if moment.year < 2050:
        return der(0x17, f"{moment:%y%m%d%H%M%SZ}".encode())
    return der(0x18, f"{moment:%Y%m%d%H%M%SZ}".encode())


def name(text, string=UTF8):
    """Encode a name such as "O=Example/CN=client"."""
    fields = []
    for field, value in (part.split("=") for part in text.split("/")):
        tag = IA5 if field == "emailAddress" else string
        encoded = value.encode({BMP: "utf-16-be", TELETEX: "latin-1"}.get(tag, "utf-8"))
        fields.append(der(0x31, sequence(oid(FIELDS[field]), der(tag, encoded))))
    return sequence(*fields)


def general_name(text):
    """Encode a name such as "DNS:example.org", "IP:192.0.2.0/24" or "dir:O=Example"."""
    kind, value = text.split(":", 1)
    if kind == "dir":
        return der(0xA4, name(value))
    if kind == "other":
        return der(0xA0, oid(PRIVATE_OID), der(0xA0, der(UTF8, value.encode())))
    if kind == "IP":
        network = ipaddress.ip_network(value)
        mask = network.netmask.packed if "/" in value else b""
        return der(0x87, network.network_address.packed, mask)
    return der({"email": 0x81, "DNS": 0x82, "URI": 0x86}[kind], value.encode())


def extension(number, value, critical=False):
    """A bare number is one of X.509's own, under 2.5.29."""
    identifier = oid(f"2.5.29.{number}" if isinstance(number, int) else number)
    return sequence(identifier, TRUE if critical else b"", der(4, value))


def basic_constraints(is_ca=True, length=None):
    limit = b"" if length is None else integer(length)
    return extension(19, sequence(TRUE if is_ca else b"", limit), True)


def key_usage(usage):
    return extension(15, bits(usage), True)


def purposes(*names):
    return extension(37, sequence(*(oid(PURPOSES[purpose]) for purpose in names)))


def netscape_type(byte):
    return extension("2.16.840.1.113730.1.1", bits(byte))


def alternative_names(*names):
    return extension(17, sequence(*map(general_name, names)))


def name_constraints(permitted=(), excluded=(), critical=True):
    lists = (
        der(tag, *(sequence(general_name(base)) for base in bases))
        for tag, bases in ((0xA0, permitted), (0xA1, excluded))
        if bases
    )
    return extension(30, sequence(*lists), critical)


def policies(critical=True):
    return extension(32, sequence(sequence(oid(PRIVATE_OID))), critical)


def point_name(address):
    return der(0xA0, der(0xA0, general_name(f"URI:{address}")))


def distribution_point(address, *fields, critical=False):
    return extension(31, sequence(sequence(point_name(address), *fields)), critical)


def issuing_point(*fields):
    return extension(28, sequence(*fields), True)


def pem(label, data):
    text = base64.b64encode(data).decode()
    lines = [text[at : at + 64] for at in range(0, len(text), 64)]
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"])


@functools.cache
def key_of(kind, owner):
    if kind.startswith("RSA"):
        return rsa.generate_private_key(65537, int(kind.split("-")[1]))
    if kind == "Ed25519":
        return ed25519.Ed25519PrivateKey.generate()
    return ec.generate_private_key(CURVES[kind]())


def key_text(key):
    form = serialization.PrivateFormat.PKCS8
    return key.private_bytes(
        serialization.Encoding.PEM, form, serialization.NoEncryption()
    ).decode()


def public_part(key):
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return key.public_key().public_bytes(serialization.Encoding.DER, form)


def key_identifier(key):
    return hashlib.sha256(public_part(key)).digest()[:20]


def authority_key(key):
    return extension(35, sequence(der(0x80, key_identifier(key))))


def _signer(key, digest):
    """Return the algorithm's identifier, and a function that signs. "PSS" is with SHA-256."""
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return sequence(oid("1.3.101.112")), key.sign
    plain = "SHA256" if digest == "PSS" else digest
    hashing, (with_ecdsa, with_rsa) = getattr(hashes, plain)(), DIGESTS[plain]
    if isinstance(key, ec.EllipticCurvePrivateKey):
        identifier = sequence(oid(f"1.2.840.10045.4.{with_ecdsa}"))
        return identifier, lambda data: key.sign(data, ec.ECDSA(hashing))
    identifier, scheme = sequence(oid(f"1.2.840.113549.1.1.{with_rsa}"), NULL), padding.PKCS1v15()
    if digest == "PSS":
        sha256 = sequence(oid("2.16.840.1.101.3.4.2.1"), NULL)
        mask = sequence(oid("1.2.840.113549.1.1.8"), sha256)
        parameters = sequence(der(0xA0, sha256), der(0xA1, mask), der(0xA2, integer(32)))
        identifier = sequence(oid("1.2.840.113549.1.1.10"), parameters)
        scheme = padding.PSS(padding.MGF1(hashing), 32)
    return identifier, lambda data: key.sign(data, scheme, hashing)


def _signed(key, digest, before, after, is_damaged):
    algorithm, sign = _signer(key, digest)
    body = sequence(before, algorithm, after)
    return sequence(body, algorithm, der(3, b"\0", sign(body + b"?" * is_damaged)))


@dataclass(frozen=True)
class Certificate:
    subject: bytes
    serial: int
    key: object
    der: bytes

    @property
    def fingerprint(self):
        return hashlib.sha256(self.der).digest().hex(":")


def issue(subject, issuer=None, extensions=(), *, key="P-256", digest="SHA256", days=(-2, 2),
          serial=None, version=3, issuer_name=None, is_damaged=False, key_info=None):  # fmt: skip
    """Return a certificate, self-signed if it has no issuer. `key` is a key or a kind of key."""
    key = key_of(key, subject) if isinstance(key, str) else key
    subject = name(subject) if isinstance(subject, str) else subject
    serial = next(_serials) if serial is None else serial
    signer, signer_name = (issuer.key, issuer.subject) if issuer else (key, subject)
    before = (der(0xA0, integer(2)) if version == 3 else b"") + integer(serial)
    validity = sequence(*(day if isinstance(day, bytes) else days_from_now(day) for day in days))
    after = (issuer_name or signer_name) + validity + subject + (key_info or public_part(key))
    if extensions and version == 3:
        after += der(0xA3, sequence(*extensions))
    return Certificate(subject, serial, key, _signed(signer, digest, before, after, is_damaged))


def authority(subject, issuer=None, extensions=(), **options):
    return issue(subject, issuer, [basic_constraints(), *extensions], **options)


def crl(issuer, revoked=(), extensions=(), *, days=(-1, 1), entry_extensions=(), digest="SHA256",
        is_damaged=False):  # fmt: skip
    """Return a CRL in PEM."""
    details = sequence(*entry_extensions) if entry_extensions else b""
    entries = [sequence(integer(c.serial), days_from_now(-1), details) for c in revoked]
    after = issuer.subject + b"".join(map(days_from_now, days))
    after += sequence(*entries) if entries else b""
    after += der(0xA0, sequence(*extensions)) if extensions else b""
    return pem("X509 CRL", _signed(issuer.key, digest, integer(1), after, is_damaged))


def bundle(certificates):
    return "".join(pem("CERTIFICATE", certificate.der) for certificate in certificates)
