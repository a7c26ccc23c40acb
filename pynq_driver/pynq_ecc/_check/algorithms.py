"""The key exchange and the tunnel's cipher that a config comes to with OpenVPN's own client."""

import re

from .._spec.curve_names import curve_called
from .config import Config
from .credentials import Kind

_CLIENT_GROUPS = re.compile(
    r"x25519|x448|p-(256|384|521)|secp(256|384|521)r1|prime256v1|ffdhe\d{4}"
)
_DEFAULT_CIPHERS = ("AES-256-GCM", "AES-128-GCM", "CHACHA20-POLY1305")
CIPHER_NAME = re.compile(
    r"(AES|ARIA|BF|CAMELLIA|CAST5|CHACHA20|DES|DESX|IDEA|RC2|SEED|SM4)-[\w-]{3,12}|NONE"
)
_HYBRID = re.compile(r"mlkem\d+$")


def tls_version(config: Config) -> str:
    """Return the version that a current client gets."""
    return "1.2" if config.value("tls-version-max") == "1.2" else "1.3"


def _groups(config: Config) -> list[str]:
    """Return those of the config's groups that peers offer. Of a hybrid, the curve counts."""
    listed = config.value("tls-groups", default="X25519:P-256:P-384:P-521").lower().split(":")
    usable = filter(
        _CLIENT_GROUPS.fullmatch, (_HYBRID.sub("", each.lstrip("?*")) for each in listed)
    )
    curves = ((name, curve_called(name)) for name in usable)
    return [
        curve.name.replace("Curve", "X") if curve else name.replace("p-521", "secp521r1")
        for name, curve in curves
    ]


def key_exchange(config: Config) -> Kind | None:
    """Return the exchange, or None if no client would offer one of the groups."""
    groups = _groups(config)
    if tls_version(config) == "1.3":
        # A server takes the share in the client's first message, which by default is of X25519.
        if config.is_tls_server and "X25519" in groups:
            return Kind("X25519")
        return Kind(groups[0]) if groups else None
    starts_with_dhe = re.match(r"(TLS-|k)?(DHE|EDH|DH)\b", config.value("tls-cipher"))
    if starts_with_dhe and config.value("dh") != "none":
        return Kind("Diffie-Hellman")
    return next((Kind(name) for name in groups if not name.startswith("ffdhe")), None)


def allows_hybrid(config: Config) -> bool:
    """Say whether an OpenSSL that has the hybrids of ML-KEM would use one."""
    groups = config.value("tls-groups", default="DEFAULT").upper()
    return tls_version(config) == "1.3" and ("MLKEM" in groups or "DEFAULT" in groups)


def bars_own_curve(config: Config, own: Kind) -> bool:
    """Say whether `tls-groups` lacks the certificate's curve, which TLS 1.2 needs there."""
    return own.name.startswith(("P-", "secp")) and own.name not in _groups(config)


def data_ciphers(config: Config) -> list[str]:
    """Return the ciphers that a peer may choose from."""
    listed = config.value("data-ciphers", "ncp-ciphers", default="DEFAULT").upper()
    listed = re.sub(
        r"ID-AES(\d+)", r"AES-\1", listed.replace("DEFAULT", ":".join(_DEFAULT_CIPHERS))
    )
    return [name.lstrip("?") for name in listed.split(":") if name]


def tunnel_cipher(config: Config) -> str:
    """Return the first cipher that clients offer by default, or else the first of all."""
    names = data_ciphers(config) or [""]
    name = next((name for name in names if name in _DEFAULT_CIPHERS), names[0])
    return name if CIPHER_NAME.fullmatch(name) else "another cipher"  # any text may be a secret
