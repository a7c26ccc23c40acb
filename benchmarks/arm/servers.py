"""The OpenVPN servers whose work on the ARM is counted."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from flow.support.archive import unpack_package
from flow.support.paths import BUILD


@dataclass(frozen=True)
class ArmServer:
    """An armhf OpenVPN, and how to run it."""

    system: str  # its name in the figures
    title: str  # and in tables
    arguments: Callable[[], list[str]]  # what follows `qemu-arm`: its options, then the program
    uses_core: bool = False
    has_symbols: bool = True  # without them, its instructions cannot be told apart by function


def stock_root() -> Path:
    """Return the files of the distribution's armhf OpenVPN, and of all that it depends on."""
    root = unpack_package("openvpn", "armhf", with_dependencies=True)
    if not (root / "lib").exists():  # from Debian 13 on, the loader is under /usr too
        (root / "lib").symlink_to("usr/lib")
    return root


def stock_openvpn(openssl_config: str = os.devnull) -> list[str]:
    """Return the arguments that run it untouched by this machine's OpenSSL settings."""
    root = stock_root()
    environment = ["-U", "OPENSSL_armcap", "-E", f"OPENSSL_CONF={openssl_config}"]
    return ["-L", str(root), *environment, str(root / "usr/sbin/openvpn")]


def our_openvpn() -> list[str]:
    return [str(BUILD / "openvpn/armhf/sbin/openvpn")]


STOCK = ArmServer("stock", "stock OpenVPN on OpenSSL", stock_openvpn, has_symbols=False)
WITHOUT_CORE = ArmServer("mbedTLS", "ours, without the core", our_openvpn)
WITH_CORE = ArmServer("core", "ours, with the core", our_openvpn, uses_core=True)

SERVERS = (STOCK, WITHOUT_CORE, WITH_CORE)
