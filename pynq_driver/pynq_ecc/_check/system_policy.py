"""The limits that the system's OpenSSL config puts on its OpenVPN. Ours does not read that file."""

import os
import re
from contextlib import suppress
from pathlib import Path

from .._errors import InvalidInput
from .._files import MIB, read_file
from .config import Config

_DEFAULT_FILE = "/etc/ssl/openssl.cnf"
_MOST_FILES = 100
_INCLUDE = re.compile(r"(?m)^[ \t]*\.include[ \t=]+([^#\s]+)")
# Each setting, and the option by which a config overrides it. OpenVPN always sets the others.
_OVERRIDDEN_BY = {
    "Groups": "tls-groups",
    "Curves": "tls-groups",
    "Ciphersuites": "tls-ciphersuites",
    "SignatureAlgorithms": "",
    "ClientSignatureAlgorithms": "",
    "MinProtocol": "tls-version-min",
}


def _text() -> str:
    files, text = [Path(os.environ.get("OPENSSL_CONF", _DEFAULT_FILE))], ""
    for _, path in zip(range(_MOST_FILES), files, strict=False):  # which grows meanwhile
        with suppress(InvalidInput, OSError):
            if path.is_dir():
                files += [*path.glob("*.cnf"), *path.glob("*.conf")]
            elif path.is_file():
                more = read_file(path, MIB).decode(errors="replace")
                files += [path.parent / name for name in _INCLUDE.findall(more)]
                text += f"{more}\n"
    return text


def restrictions(config: Config) -> list[str]:
    """Return the names of the settings that would hold with the system's OpenVPN alone."""
    text = _text()
    return [
        name
        for name, option in _OVERRIDDEN_BY.items()
        if not config.last(option)
        and re.search(
            rf"(?im)^[ \t]*([\w:.]*[:.])?{name}[ \t]*=(?![ \t]*TLSv1(\.[012])?\s*$)", text
        )
    ]
