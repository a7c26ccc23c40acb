"""Show the core, its operations, and the servers that use it."""

import argparse
import io
import json
import os
import sys
import time
from typing import TYPE_CHECKING

from .._device.counters import ProgramCounters
from .._spec import programs, rsa
from .._spec.curves import CURVES
from .._spec.layout import OPERATIONS
from . import add_backend_option
from .info_metrics import as_metrics
from .info_status import (
    BYPASSED,
    Status,
    gather,
    hardware_status,
    name_of,
    operations_of,
    servers_beside,
)

if TYPE_CHECKING:
    from .._device.messages import Description

_NO_WORK = "has sent the core no work yet: it is idle, or it bypasses the core"
_FORMS = {
    "--json": "print the same as JSON",
    "--prometheus": "print metrics for the node exporter's textfile collector",
    "--check": "print only what is wrong, and exit with 1 if anything is",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_backend_option(parser)
    forms = parser.add_mutually_exclusive_group()
    for flag, meaning in _FORMS.items():
        forms.add_argument(flag, action="store_true", help=meaning)


def run(arguments: argparse.Namespace) -> int:
    if arguments.check:
        return _check(gather(arguments.backend))
    if arguments.json:
        print(json.dumps(gather(arguments.backend), indent=2))
        return 0
    if arguments.prometheus:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # the format's, whatever the locale
        print(as_metrics(gather(arguments.backend)), end="")
        return 0
    hardware = hardware_status(arguments.backend)
    try:
        _show_core(arguments.backend, hardware)
    finally:  # the servers' state matters most when the core is in trouble
        _show_servers(servers_beside(hardware, arguments.backend))
    return 0


def _check(status: Status) -> int:
    for problem in status["problems"]:
        print(problem)
    if status["healthy"]:
        seen = f"{len(status['servers'])}" + ("" if os.geteuid() == 0 else "; root sees them all")
        print(f"ok: the core answers on {status['core']['backend']}. Servers: {seen}")
    # A server may be idle, so this is no failure. But only work shows that it uses the core.
    for server in status["servers"]:
        if server["healthy"] and server["policy"] == "require" and not server["calls"]:
            print(f"note: {name_of(server)}, {_NO_WORK}")
    return 0 if status["healthy"] else 1


def _show(label: str, value: object) -> None:
    print(f"{label + ':':<13}{value}")


def _show_core(backend: str | None, hardware: Status) -> None:
    from .._cipher.packets import NAMES
    from .._connect import open_link

    with open_link(backend) as link:
        _show("backend", link.backend)
        _show("device", "a private emulator" if link.is_private else link.device)
        if not hardware["broker"]:
            _show("broker", "not running, so only root's Python can use the core")
        description = link.describe()
    _show("layout", f"version {description.version}")
    _show("multiplier", f"{description.multiplier_bits} bits a clock")
    operations = operations_of(description)
    for curve in CURVES:
        _show(curve.name, " ".join(operations[curve.name]) or "not in this build")
    offered = [command for command in rsa.COMMANDS if description.offers(command)]
    most_bits = max((command.size.modulus_bits for command in offered), default=0)
    sizes = f"({rsa.FEWEST_BITS} to {most_bits} bits)"
    _show("RSA", " ".join([*operations["RSA"], sizes]) if offered else "not in this build")
    hardened = [
        operation.name
        for operation in OPERATIONS
        if operation.blinded and any(description.has(operation, curve, True) for curve in CURVES)
    ] + sorted({command.operation for command in offered if command.blinded})
    _show("blinding", " ".join(hardened) or "not in this build")
    _show("programs", _programs(description))
    _show("ciphers", hardware["packet_engine"]["error"] or " ".join(NAMES.values()))


def _programs(description: "Description") -> str:
    if not description.capabilities & programs.capability(programs.LOAD):
        return "not in this build"
    if description.instruction_set != programs.instruction_set():
        return "for another release of this package"
    return f"up to {programs.INSTRUCTIONS} instructions; verify_ed25519 decompress"


def _show_servers(servers: list[ProgramCounters]) -> None:
    for server in servers:
        print()
        _show_server(server)
    if not servers:
        _show("servers", "none running" if os.geteuid() == 0 else "none seen; root sees them all")


def _local_time(seconds: int) -> str:
    try:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
    except (OverflowError, OSError, ValueError):  # any user's program may have written it
        return "at an unknown time"


def _show_server(server: ProgramCounters) -> None:
    _show("server", name_of(vars(server)))
    _show("policy", server.policy + (", hardened" if server.hardened else ""))
    _show("core", f"in use at {server.device}" if server.in_use else "NOT in use")
    if server.bypassed and server.policy != "off":
        _show("warning", f"it {BYPASSED}")
    elif server.policy == "require" and not server.calls:
        _show("note", f"it {_NO_WORK}")
    _show(
        "calls",
        f"{server.calls} ({server.multiplications} point multiplications, {server.cycles} cycles)",
    )
    _show(
        "fallbacks",
        f"{server.fallbacks} (of {server.software_multiplications} multiplications in software)",
    )
    _show(
        "rsa", f"{server.rsa_operations} on the core, {server.software_rsa_operations} in software"
    )
    does_without_engine = server.engine_failed or (
        server.software_packets and not server.engine_in_use
    )
    _show(
        "packets",
        f"{server.packets} on the engine ({server.packet_cycles} cycles), "
        f"{server.software_packets} in software"
        + ("; the engine is NOT in use" if does_without_engine else ""),
    )
    _show("faults", f"{server.faults} ({server.denied} operations denied)")
    if server.policy == "check":
        _show("differences", server.differences)
    when = _local_time(server.last_error_time)
    _show("last error", f"{server.last_error} ({when})" if server.last_error else "none")
