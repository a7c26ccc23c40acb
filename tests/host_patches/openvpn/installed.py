"""A server's folder as an installer leaves it, and a table of the configs that they write."""

import functools
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import pkcs12
from cryptography.x509.oid import ExtendedKeyUsageOID

PEM, PLAIN = serialization.Encoding.PEM, serialization.NoEncryption()
KEYS = {
    "P-256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "P-384": lambda: ec.generate_private_key(ec.SECP384R1()),
    "RSA-2048": lambda: rsa.generate_private_key(65537, 2048),
    "Ed25519": ed25519.Ed25519PrivateKey.generate,
}
SERIAL = 0xAB00CD0E  # whose encoding starts with a zero
FILES = "ca ca.crt\ncert server.crt\nkey server.key"
SERVER = "dev tun\nserver 10.8.0.0 255.255.255.0\ntopology subnet\ndh none\n"
CLIENT = """\
client
dev tun
nobind
ca ca.crt
cert client.crt
key client.key
# Or a system's OpenSSL settings would choose. This is OpenSSL's own order.
tls-groups X25519:P-256:X448:P-521:P-384:ffdhe2048
"""
HASHED_CA = "56c899cd.0"  # what `openssl rehash` calls CN=ca
CONSTRAINTS = x509.NameConstraints([x509.DNSName("example.org")], None)


@functools.cache
def key_of(kind, owner):
    return KEYS[kind]()


def named(text):
    return x509.Name.from_rfc4514_string(f"CN={text}")


def certificate(kind, owner, subject=None, extensions=()):
    """Return the certificate of "ca", "server" or "client". An extension comes with `critical`."""
    now, usage = datetime.now(timezone.utc), ExtendedKeyUsageOID
    builder = x509.CertificateBuilder(
        issuer_name=named("ca"),
        subject_name=subject or named(owner),
        public_key=key_of(kind, owner).public_key(),
        serial_number=SERIAL + ("client", "server", "ca").index(owner),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=1),
    )
    purposes = x509.ExtendedKeyUsage([usage.SERVER_AUTH, usage.CLIENT_AUTH])
    own = (x509.BasicConstraints(True, None), True) if owner == "ca" else (purposes, False)
    for extension, critical in (own, *extensions):
        builder = builder.add_extension(extension, critical)
    return builder.sign(key_of(kind, "ca"), None if kind == "Ed25519" else hashes.SHA256())


@dataclass(frozen=True)
class Case:
    lines: str = ""
    client: str = ""
    keys: str = "P-256"
    files: str = FILES
    constrained: bool = False
    # Words that our build's log and `pynq-ecc check` both use, if ours is not to start.
    refusal: str | None = None
    # What the client's log must say, whichever server it has.
    agreed: tuple[str, ...] = ()

    def lay_out(self, folder, subject=None):
        """Write both ends' files, and return the server's config."""
        issued = {
            "ca": certificate(self.keys, "ca", None, [(CONSTRAINTS, True)] * self.constrained),
            "server": certificate(self.keys, "server"),
            "client": certificate(self.keys, "client", subject),
        }
        for owner, made in issued.items():
            (folder / f"{owner}.crt").write_bytes(made.public_bytes(PEM))
            key = key_of(self.keys, owner)
            form = serialization.PrivateFormat.PKCS8
            (folder / f"{owner}.key").write_bytes(key.private_bytes(PEM, form, PLAIN))
        if "pkcs12" in self.files:
            parts = key_of(self.keys, "server"), issued["server"], [issued["ca"]]
            packed = pkcs12.serialize_key_and_certificates(b"server", *parts, PLAIN)
            (folder / "server.p12").write_bytes(packed)
        (folder / "cas").mkdir()
        (folder / "cas" / HASHED_CA).write_bytes(issued["ca"].public_bytes(PEM))
        rows = "\n".join(secrets.token_hex(16) for _ in range(16))
        frame = "-----{} OpenVPN Static key V1-----\n"
        (folder / "shared.key").write_text(f"{frame.format('BEGIN')}{rows}\n{frame.format('END')}")
        (folder / "client.conf").write_text(f"{CLIENT}{self.client}\n")
        (folder / "server.conf").write_text(f"{SERVER}{self.files}\n{self.lines}\n")
        return folder / "server.conf"


TLS12 = "tls-version-max 1.2"
CURVES_SCRIPT = """\
ecdh-curve prime256v1
tls-crypt shared.key
auth SHA256
cipher AES-128-GCM
ncp-ciphers AES-128-GCM
tls-server
tls-version-min 1.2
tls-cipher TLS-ECDHE-ECDSA-WITH-AES-128-GCM-SHA256
tls-groups X25519:prime256v1:secp384r1:secp521r1
push "dhcp-option DNS 10.8.0.1"
persist-key
"""
RSA_SCRIPT = "auth SHA512\ntls-crypt shared.key\nexplicit-exit-notify\nkeepalive 10 120"
OLD_GUIDE = "tls-auth shared.key 0\ncipher aes-256-cbc\ndata-ciphers aes-256-cbc\nauth sha256"

CASES = {
    "a script for curves": Case(
        CURVES_SCRIPT, "tls-crypt shared.key", agreed=("TLSv1.3", "X25519", "'AES-128-GCM'")
    ),
    "the same on TLS 1.2": Case(
        CURVES_SCRIPT + TLS12,
        "tls-crypt shared.key",
        agreed=("ECDHE-ECDSA-AES128-GCM-SHA256", "X25519"),
    ),
    "a script for RSA": Case(RSA_SCRIPT, "tls-crypt shared.key", "RSA-2048"),
    "an old guide, in lower case": Case(
        OLD_GUIDE, OLD_GUIDE.replace("key 0", "key 1"), agreed=("'AES-256-CBC', auth 'SHA256'",)
    ),
    "X25519 alone": Case("tls-groups X25519", agreed=("X25519",)),
    "P-384 first": Case("tls-groups P-384:P-521", keys="P-384", agreed=("384 bits ECsecp384r1\n",)),
    "P-521 first": Case("tls-groups P-521:P-384", agreed=("521 bits",)),
    "finite field": Case("tls-groups ffdhe2048", agreed=("2048 bits DH",)),
    "suites of TLS 1.3": Case(
        "tls-ciphersuites TLS_AES_128_GCM_SHA256", agreed=("TLS_AES_128_GCM_SHA256",)
    ),
    "OpenSSL's keywords": Case(
        f'tls-cipher "ECDHE+AESGCM:!AES256:@SECLEVEL=2"\n{TLS12}',
        agreed=("ECDHE-ECDSA-AES128-GCM-SHA256",),
    ),
    "comp-lzo no": Case("comp-lzo no", "comp-lzo no"),
    "compress migrate": Case("compress migrate", "comp-lzo"),
    "LZO": Case("comp-lzo yes", "allow-compression yes\ncomp-lzo yes"),
    "LZ4": Case("compress lz4-v2", "allow-compression yes\ncompress lz4-v2"),
    "an optional cipher": Case("data-ciphers CHACHA20-POLY1305:?BF-CBC", agreed=("CHACHA20",)),
    "pkcs12": Case(files="pkcs12 server.p12", refusal="PKCS #12"),
    "capath": Case(files=FILES.replace("ca ca.crt", "capath cas"), refusal="folder of CAs"),
    "Blowfish": Case(
        "providers legacy default\ndata-ciphers AES-256-GCM:BF-CBC", refusal="mbedTLS has no BF-CBC"
    ),
    "Ed25519": Case(keys="Ed25519", refusal="Ed25519"),
    "name constraints": Case(constrained=True),
}
