"""The key exchange and the tunnel's cipher that a config comes to with OpenVPN's own client."""

import re

from .._spec.curve_names import curve_called
from .config import Config
from .credentials import Kind
from .findings import Findings

_CLIENT_GROUPS = re.compile(
    r"x25519|x448|p-(256|384|521)|secp(256|384|521)r1|prime256v1|ffdhe\d{4}"
)
_DEFAULT_CIPHERS = ("AES-256-GCM", "AES-128-GCM", "CHACHA20-POLY1305")
# What host_patches/openvpn/names.c finds in mbedTLS.
_OUR_CIPHERS = re.compile(
    r"(AES|ARIA|CAMELLIA)-(128|192|256)-(CBC|GCM)|AES-(128|192|256)-OFB|CAMELLIA-(128|192|256)-CFB"
    r"|AES(128|192|256)|CHACHA20-POLY1305|DES(-EDE3?)?-CBC|DES3|NONE"
)
_OUR_DIGESTS = re.compile(r"(RSA-)?(MD5|RIPEMD-?160|SHA-?1|SHA(-|2-|3-)?(224|256|384|512))|NONE")
_OTHER_CIPHERS = re.compile(r"(BF|CAST5|DES|DESX|IDEA|RC2|SEED|SM4|AES|ARIA|CAMELLIA)-[\w-]{3,12}")
# Roughly the names and keywords of `tls-cipher` that give suites.c a suite, and those of TLS 1.3.
_OUR_SUITES = re.compile(
    r"(?!.*(3DES|DES-CBC|RC4|SEED|IDEA|DSS|SRP))"
    r".*(AES|CHACHA20|CAMELLIA|ARIA|ALL|DEFAULT|HIGH|FIPS|DH|RSA|ECDSA|SHA|CBC|TLSv1|SSLv3)"
)
_TLS13_SUITES = re.compile(r"TLS.(AES.128.(GCM|CCM|CCM.8)|AES.256.GCM|CHACHA20.POLY1305).SHA")


def tls_version(config: Config) -> str:
    """Return the version that a current client gets."""
    return "1.2" if config.value("tls-version-max") == "1.2" else "1.3"


def _groups(config: Config) -> list[str]:
    """Return those of the server's groups that clients offer, in its order."""
    listed = config.value("tls-groups", default="X25519:P-256:P-384:P-521").lower().split(":")
    usable = filter(_CLIENT_GROUPS.fullmatch, (name.lstrip("?*") for name in listed))
    curves = ((name, curve_called(name)) for name in usable)
    return [
        curve.name.replace("Curve", "X") if curve else name.replace("p-521", "secp521r1")
        for name, curve in curves
    ]


def _suites(config: Config) -> list[str]:
    rules = re.split(r"[:,; ]", config.value("tls-cipher", default="DEFAULT"))
    return [rule for rule in rules if _OUR_SUITES.match(rule) and rule[0] not in "!-+@"]


def key_exchange(config: Config) -> Kind | None:
    """Return the exchange, or None if no client would offer one of the groups."""
    groups = _groups(config)
    if tls_version(config) == "1.3":  # a client's first message has a share of X25519
        return Kind("X25519" if "X25519" in groups else groups[0]) if groups else None
    first = next(iter(_suites(config)), "")
    if re.match(r"(TLS-|k)?(DHE|EDH|DH)\b", first) and config.value("dh", default="none") != "none":
        return Kind("Diffie-Hellman")
    return next((Kind(name) for name in groups if not name.startswith("ffdhe")), None)


def _shown(cipher: str) -> str:
    """Text that is no cipher's name is not repeated."""
    known = _OUR_CIPHERS.fullmatch(cipher) or _OTHER_CIPHERS.fullmatch(cipher)
    return cipher if known else "cipher of that name"


def _ciphers(config: Config) -> list[str]:
    listed = config.value("data-ciphers", "ncp-ciphers", default="DEFAULT").upper()
    listed = re.sub(
        r"ID-AES(\d+)", r"AES-\1", listed.replace("DEFAULT", ":".join(_DEFAULT_CIPHERS))
    )
    return list(filter(None, listed.split(":")))


def tunnel_cipher(config: Config) -> str:
    """Return the first cipher that clients offer by default, or else the first of all."""
    names = [name.lstrip("?") for name in _ciphers(config)] or [""]
    return _shown(next((name for name in names if name in _DEFAULT_CIPHERS), names[0]))


def check_algorithms(config: Config, own: Kind | None, findings: Findings) -> None:
    """Record the names and lists that a server would refuse, or that no client could meet."""
    for name in _ciphers(config):
        if not name.startswith("?") and not _OUR_CIPHERS.fullmatch(name):
            option = config.last("data-ciphers", "ncp-ciphers")
            findings.stops_ours(option, f"mbedTLS has no {_shown(name)}; remove it")
    fallback = config.last("data-ciphers-fallback")
    if fallback and not _OUR_CIPHERS.fullmatch(name := fallback.value.upper()):
        findings.stops_ours(fallback, f"mbedTLS has no {_shown(name)}")
    if not _OUR_DIGESTS.fullmatch(config.value("auth", default="SHA1").upper()):
        findings.stops_ours(config.last("auth"), "mbedTLS does not have this digest")
    if re.search(r"@SECLEVEL=[3-9]", config.value("tls-cipher")):
        findings.stops_ours(config.last("tls-cipher"), "mbedTLS has no @SECLEVEL above 2")
    if (tls13 := config.last("tls-ciphersuites")) and not _TLS13_SUITES.search(tls13.value):
        findings.stops_both(tls13, "none of these is a suite such as TLS_AES_256_GCM_SHA384")
    if not _suites(config):
        findings.stops_ours(config.last("tls-cipher"), "mbedTLS has none of these suites")
    if config.value("tls-version-max") in ("1.0", "1.1"):
        findings.stops_ours(config.last("tls-version-max"), "mbedTLS starts at TLS 1.2")
    groups = config.last("tls-groups")
    if key_exchange(config) is None:
        findings.stops_both(groups, "clients offer none of these groups; add X25519")
    elif groups and own and own.name.startswith(("P-", "secp")) and own.name not in _groups(config):
        record = findings.stops_both if tls_version(config) == "1.2" else findings.note
        record(groups, f"TLS 1.2 clients fail unless it has the certificates' curve, {own.name}")
