#!/usr/bin/env python3
"""Print an openssl.cnf that adds the pynq-ecc provider to the system's own."""

# A config can only add to a section by its name, so this asks OpenSSL which names the system uses.
# They may change later, and the system's policy must hold even then. So what the system may also
# set stands before its file, where the system's value wins, and what follows its file only adds.
#
# The bundle installs this file as a program, so it imports nothing of ours.

import argparse
import codecs
import ctypes
import ctypes.util
import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

_BY_NAME = "?provider=pynq_ecc"
_BY_PROPERTY = "?pynq_ecc.offload=yes"  # see PROPERTIES in offers.c

_START = """\
openssl_conf = {init}

[{init}]
providers = pynq_ecc_usual_providers
alg_section = {algorithms}

# OpenSSL activates its default provider unasked only if no other is active.
[pynq_ecc_usual_providers]
default = pynq_ecc_default_provider
[pynq_ecc_default_provider]
activate = 1
{activation}
# Preferred, not required: every other algorithm comes from the other providers.
[{algorithms}]
default_properties = {preference}

[default]
{system}
"""
_MORE_PROPERTIES = """
[{algorithms}]
default_properties = ${{default_properties}},{preference}
# This moves it to the end, as OpenSSL skips whatever follows a setting that it refuses.
[{init}]
alg_section = ${{alg_section}}
"""
_END = """
# With a suffix, this adds to the system's providers.
[{init}]
providers.pynq_ecc = pynq_ecc_providers

[pynq_ecc_providers]
pynq_ecc = pynq_ecc_sect

[pynq_ecc_sect]
module = {module}
activate = 1
"""


class ConfigError(ValueError):
    """No config can be written."""


def _read(path: str) -> Callable[[str, str], str]:
    """Parse a config as OpenSSL does, and return a function from a section and a key to a value."""
    crypto = ctypes.CDLL(ctypes.util.find_library("crypto"))
    crypto.NCONF_new.restype, crypto.NCONF_get_string.restype = ctypes.c_void_p, ctypes.c_char_p
    parsed, line = ctypes.c_void_p(crypto.NCONF_new(None)), ctypes.c_long()
    source = path if Path(path).exists() else os.devnull  # to OpenSSL, a missing one is empty
    if crypto.NCONF_load(parsed, os.fsencode(source), ctypes.byref(line)) != 1:
        raise ConfigError(f"OpenSSL cannot read {path}, at line {line.value}")
    return lambda section, key: os.fsdecode(
        crypto.NCONF_get_string(parsed, os.fsencode(section), key.encode()) or b""
    )


def _openssl(*arguments: str, config: str = os.devnull) -> str:
    variables = os.environ | {"OPENSSL_CONF": config, "PYNQ_ECC_POLICY": "off"}
    done = subprocess.run(["openssl", *arguments], env=variables, capture_output=True, check=False)
    return os.fsdecode(done.stdout)


def _quoted(path: str) -> str:
    if re.search(r"[\r\n]", path):
        raise ConfigError(f"an openssl.cnf cannot name {path!r}, which has a line break")
    return '"' + re.sub(r'["\\]', r"\\\g<0>", path) + '"'


def _escaped(name: str) -> str:
    return re.sub(r"\W", r"\\\g<0>", name, flags=re.ASCII)


def _inclusion(system: str, root: str) -> str:
    path = Path(root + system)
    if path.is_file() and (data := path.read_bytes()).startswith(codecs.BOM_UTF8):
        note = "# A copy of the system's file, as its byte order mark would fail an `.include`."
        return f"{note}\n{os.fsdecode(data.removeprefix(codecs.BOM_UTF8))}\n"
    return f".include {_quoted(system)}"


def config_text(module: str, system: str = "", root: str = "") -> str:
    """Return a config that adds `module` to `system`, which for now is found under `root`."""
    # OpenSSL passes over an `.include` that it cannot find, and the policy would be lost with it.
    if system and not root and not Path(system).exists():
        raise ConfigError(f"there is no {system}")
    system = system or _openssl("version", "-d").split('"')[1] + "/openssl.cnf"
    module, system = str(Path(module).absolute()), str(Path(system).absolute())
    setting = _read(root + system)
    inclusion = _inclusion(system, root)
    text = "# Name this file in OPENSSL_CONF. It is generated, and keeps the system's settings.\n"
    if "  default" not in _openssl("list", "-providers", config=root + system).splitlines():
        return (
            f"{text}# The provider is LEFT OUT: its algorithms are the default provider's, "
            f"which the system does not use.\n{inclusion}\n"
        )

    init = setting("default", "openssl_conf") or "pynq_ecc_init"
    providers = setting(init, "providers")
    activation = ""
    if default_provider := setting(providers, "default"):
        activation = f"[{_escaped(default_provider)}]\nactivate = 1\n"
    elif providers:
        activation = f"[{_escaped(providers)}]\ndefault = pynq_ecc_default_provider\n"
    algorithms = setting(init, "alg_section") or "pynq_ecc_algorithms"
    properties = setting(algorithms, "default_properties")
    names = {"init": _escaped(init), "algorithms": _escaped(algorithms)}

    # A query may name a property only once, and a second query would undo a `fips_mode`.
    preference = _BY_NAME if properties else f"{_BY_NAME},{_BY_PROPERTY}"
    text += _START.format(activation=activation, preference=preference, system=inclusion, **names)
    asks_for_fips = "fips=yes" in properties or setting(algorithms, "fips_mode")
    if properties and "pynq_ecc.offload" not in properties and not asks_for_fips:
        text += _MORE_PROPERTIES.format(preference=_BY_PROPERTY, **names)
    return text + _END.format(module=_quoted(module), **names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", help="the path of pynq_ecc.so")
    parser.add_argument("system", nargs="?", default="", help="another config than the system's")
    parser.add_argument("--root", default="", help="where that system is mounted")
    try:
        sys.stdout.buffer.write(os.fsencode(config_text(**vars(parser.parse_args()))))
    except (ConfigError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
