"""What a trial cannot show: the units' ways, code that it does not run, and changed defaults."""

import grp
import pwd

from .._errors import InvalidInput
from . import algorithms, system_policy
from .config import Config
from .credentials import Credentials
from .findings import Findings
from .programs import Stock
from .trial import loads_code

_FIRST_WITH_ML_KEM = (3, 5)  # of OpenSSL
_FIRST_TO_IGNORE_CIPHER, _FIRST_WITH_SUBNET = (2, 6), (2, 7)  # of OpenVPN
_FIXED_ADDRESSES = ("client-config-dir", "client-connect", "ifconfig-pool-persist")


def require_tls(config: Config, name: str) -> None:
    """Raise `InvalidInput` unless the config is that of either end of a TLS tunnel."""
    if config.is_tls_server or config.last("client", "tls-client"):
        return
    if config.last("secret"):
        raise InvalidInput(
            f"{name} uses a static key, so it has no handshake and no AEAD cipher for the "
            "hardware: keep the system's OpenVPN as it is"
        )
    raise InvalidInput(
        f"{name} is no OpenVPN config: it has no `server`, `client`, `tls-server` or `tls-client`"
    )


def _check_accounts(config: Config, findings: Findings) -> None:
    for name, look_up in (("user", pwd.getpwnam), ("group", grp.getgrnam)):
        if option := config.last(name):
            try:
                look_up(option.value)
            except (KeyError, ValueError):
                findings.against_both.add(option, f"this machine has no such {name}")


def _check_prompts(config: Config, credentials: Credentials, findings: Findings) -> None:
    """The system's units ask for a password through systemd, and ours cannot."""
    key, login = config.last("key"), config.last("auth-user-pass")
    if config.last("management-query-passwords"):
        if credentials.is_locked:
            findings.doubts.add(key, "it has a password, so it was not tried")
        return
    if key and credentials.is_locked:
        findings.against_ours.add(
            key, "it has a password, which our unit needs from `askpass FILE`"
        )
    if login and not login.words and login.inline is None:
        findings.against_ours.add(login, "our unit cannot ask for a password: name a file")


def _check_changes(config: Config, stock: Stock | None, findings: Findings) -> None:
    doubts, version = findings.doubts, stock.version if stock else _FIRST_WITH_SUBNET
    if stock and stock.openssl >= _FIRST_WITH_ML_KEM and algorithms.allows_hybrid(config):
        doubts.add(None, "ours lacks X25519MLKEM768, the system's post-quantum key exchange")
    if stock and (settings := system_policy.restrictions(config)):
        doubts.add(None, f"ours would not follow the system's openssl.cnf: {', '.join(settings)}")
    if config.value("tls-version-min") in ("1.0", "1.1"):
        doubts.add(config.last("tls-version-min"), "ours takes no peer below TLS 1.2")
    if (pinned := config.last("peer-fingerprint")) and not config.last("ca"):
        doubts.add(pinned, "with no `ca`, ours refuses some certificates that the system's admits")
    cipher = config.last("cipher")
    is_listed = cipher is None or cipher.value.upper() in algorithms.data_ciphers(config)
    if version < _FIRST_TO_IGNORE_CIPHER and not is_listed:
        doubts.add(cipher, "ours offers a cipher only if it is in `data-ciphers` too")
    server = config.last("server")
    is_routed = config.value("dev-type", default=config.value("dev")).startswith("tun")
    if server and is_routed and version < _FIRST_WITH_SUBNET and not config.last("topology"):
        lines = doubts if config.last(*_FIXED_ADDRESSES) else findings.notes
        lines.add(server, "ours changes the clients' addresses, unless you add `topology net30`")


def check_options(
    config: Config, credentials: Credentials, stock: Stock | None, findings: Findings
) -> None:
    """Record what would stop a server later than a trial goes, and what ours might do otherwise."""
    _check_accounts(config, findings)
    _check_prompts(config, credentials, findings)
    _check_changes(config, stock, findings)
    if option := next(filter(loads_code, config.options), None):
        findings.doubts.add(option, "it was not tried, and may need OpenSSL")
    if daemon := config.last("daemon"):
        findings.doubts.add(
            daemon, "remove it for our unit, which would end a server that detaches"
        )
    own, groups = credentials.own, config.last("tls-groups")
    if own and groups and algorithms.bars_own_curve(config, own):
        findings.notes.add(groups, f"TLS 1.2 fails unless it has the certificates' {own.name}")
