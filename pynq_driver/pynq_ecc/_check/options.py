"""Options that the system's OpenVPN takes and ours does not, and those that a server needs."""

from .._errors import InvalidInput
from .config import Config, MissingFile, Option
from .findings import Findings

_GONE = "OpenVPN 2.7 no longer has this option; remove it"
_NOT_IN_OURS = {
    "pkcs12": "mbedTLS cannot read PKCS #12; give ca, cert and key as PEM files",
    "capath": "mbedTLS cannot search a folder of CAs; join them in one file for ca",
    "engine": "mbedTLS has no engines",
    "pkcs11-id": "our build has no PKCS #11",
    "pkcs11-providers": "our build has no PKCS #11",
    "ns-cert-type": "mbedTLS cannot check this; use remote-cert-tls",
    **dict.fromkeys(("ncp-disable", "keysize", "key-method", "no-replay", "memstats"), _GONE),
}
_FILES = ("dh", "tls-auth", "tls-crypt", "tls-crypt-v2", "crl-verify")
_NEEDED = (
    ("dev",),
    ("cert", "pkcs12", "pkcs11-id", "management-external-cert"),
    ("key", "pkcs12", "pkcs11-id", "management-external-key"),
    ("ca", "pkcs12", "capath", "peer-fingerprint"),
)


def require_server(config: Config, name: str) -> None:
    """Raise `InvalidInput` unless this is a TLS server's config."""
    if config.last("server", "server-bridge", "server-ipv6", "tls-server"):
        return
    if config.last("client", "tls-client"):
        raise InvalidInput(f"{name} is a client's config, and clients need no change")
    if config.last("secret"):
        raise InvalidInput(f"{name} uses a static key, so it has no handshake and no AEAD cipher")
    raise InvalidInput(f"{name} is not an OpenVPN server's config: it has no `server` line")


def _names_a_file(config: Config, option: Option) -> bool:
    if option.name == "crl-verify":  # which may be a folder, or inside the new root
        return len(option.words) == 1 and not config.last("chroot")
    return (option.name, option.value) != ("dh", "none")


def check_options(config: Config, findings: Findings) -> None:
    """Record what is missing, and what our build would refuse or do differently."""
    ignored: set[str] = set()
    for option in config.options:
        if option.name == "ignore-unknown-option":
            ignored.update(option.words)
        elif option.name in _NOT_IN_OURS and not (option.optional or option.name in ignored):
            findings.stops_ours(option, _NOT_IN_OURS[option.name])
        elif option.name == "x509-username-field" and any("ext:" in w for w in option.words):
            findings.stops_ours(option, "mbedTLS cannot take a name from an extension")
    for names in _NEEDED:
        if not config.last(*names):
            findings.stops_both(None, f"there is no `{names[0]}`")
    for named in filter(None, map(config.last, _FILES)):
        try:
            if _names_a_file(config, named):
                config.contents(named)
        except MissingFile as error:
            findings.stops_both(None, str(error))
        except InvalidInput as error:
            findings.note(None, str(error))
    if daemon := config.last("daemon"):
        findings.note(daemon, "remove it for our unit, which would end a server that detaches")
    if (server := config.last("server")) and not config.last("topology"):
        findings.note(server, "ours defaults to `topology subnet`, and OpenVPN 2.6 to `net30`")
